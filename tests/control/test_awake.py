import time
from contextlib import closing

from agentd.control.awake import display_awake
from agentd.perception.windows.xconnection import XConnection
from tests.support.probe import until


def test_the_screen_saver_is_held_off_only_meanwhile(screen):
    with closing(XConnection()) as connection, connection.use() as display:

        def is_saving():
            return display.screen().root.screensaver_query_info().state == 1

        with display_awake():
            display.set_screen_saver(1, 0, 1, 1)
            display.sync()
            time.sleep(1.5)
            assert not is_saving()
            assert display.get_screen_saver().timeout == 1
        until(is_saving)
