"""Atari games, through the emulator in `ale-py`."""

import cv2
import numpy as np

from agentd.arcade.game import Picture, Pointer, axis
from agentd.errors import UsageError
from agentd.installing import install

_SIZE = (640, 630)  # a console's pixel is wider than it is high


class Atari:
    """A game that starts again when it is over. The tally's `score` is that of the first game alone."""

    def __init__(self, rom: str, seed: int = 0) -> None:
        try:
            import ale_py.roms
        except ImportError as error:
            raise UsageError(f"Atari games need an emulator. Run: {install('ale-py')}") from error
        if rom not in ale_py.roms.get_all_rom_ids():
            raise UsageError(f"ale-py has no game called {rom!r}. Its names are like atari:space_invaders.")
        ale_py.ALEInterface.setLoggerMode(ale_py.LoggerMode.Error)
        self._console = ale_py.ALEInterface()
        self._console.setInt("random_seed", seed)
        self._console.setFloat("repeat_action_probability", 0.0)
        self._console.loadROM(str(ale_py.roms.get_rom_path(rom)))
        self._actions = ale_py.Action.__members__
        self._scores = [0]
        # Without sticky keys the console has no chance in it, so seeds differ by when the play begins.
        for _ in range(seed % 30):
            self.step(frozenset())

    def step(self, keys: frozenset[str], pointer: Pointer = None) -> None:
        name = ("", "DOWN", "UP")[axis(keys, "up", "down")] + ("", "RIGHT", "LEFT")[
            axis(keys, "left", "right")
        ]
        name += "FIRE" * ("space" in keys)
        self._scores[-1] += self._console.act(self._actions[name or "NOOP"])
        if self._console.game_over():
            self._console.reset_game()
            self._scores.append(0)

    def draw(self) -> Picture:
        picture = cv2.cvtColor(self._console.getScreenRGB(), cv2.COLOR_RGB2BGR)
        return np.asarray(cv2.resize(picture, _SIZE, interpolation=cv2.INTER_NEAREST), np.uint8)

    def tally(self) -> dict[str, float]:
        return {"score": self._scores[0], "all_scores": sum(self._scores), "games": len(self._scores)}
