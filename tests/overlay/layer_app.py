"""Runs the layer's self-test against stand-ins for the system, then shows the layer until it is killed."""

import json

from PySide6.QtGui import QImage
from PySide6.QtWidgets import QApplication

from agentd.overlay.layer import Layer, self_test
from agentd.overlay.messages import View
from agentd.perception.geometry import Box, Point
from agentd.run.status import Target


def black_out(layer):
    """What Windows before 10 2004 makes of the request."""
    black = QImage(layer.size(), QImage.Format.Format_ARGB32)
    black.fill(0xFF000000)
    layer.show_image(black)


class NeverShown(Layer):
    def show_image(self, image):
        pass


if __name__ == "__main__":
    application = QApplication([])
    faults = {
        "excluded": self_test(Layer(), Layer.hide),
        "ignored": self_test(Layer(), lambda _layer: None),
        "black": self_test(Layer(), black_out),
        "never shown": self_test(NeverShown(), Layer.hide),
    }
    layer, game = Layer(), Box(100, 100, 1060, 640)
    layer.show_marks(View(game, game), Target(Point(480, 265), Box(370, 244, 590, 286), 3, "", "marks", 1))
    print(json.dumps(faults), flush=True)
    application.exec()
