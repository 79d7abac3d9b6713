import pytest

from agentd.config.intents import parse_intent


@pytest.mark.parametrize(
    ("words", "orders", "seconds"),
    [
        ("Catch the ball.", ["catch the ball"], 0),
        ("catch the red and white balls for 2 min", ["catch the red and white balls"], 120),
        ("head UP and avoid the cars", ["head up", "avoid the cars"], 0),
        (
            "shoot at the ships, avoid mines, and catch gems",
            ["shoot the ships", "avoid mines", "catch gems"],
            0,
        ),
        ("walk  to the key for the door", ["walk to the key for the door"], 0),
    ],
)
def test_orders_are_read_and_written_back(words, orders, seconds):
    intent = parse_intent(words)
    assert (list(map(str, intent.orders)), intent.seconds) == (orders, seconds)
    assert parse_intent(str(intent)) == intent


@pytest.mark.parametrize(
    ("words", "remedy"),
    [
        ("head north", "head left|right|up|down"),
        ("catch", "catch TARGET"),
        ("walk to (120, 40)", "not where"),
        ("catch the ball for 0 s", "Give it a time"),
    ],
)
def test_a_wrong_order_says_how_to_write_it(words, remedy):
    with pytest.raises(ValueError) as error:
        parse_intent(words)
    assert remedy in str(error.value)
