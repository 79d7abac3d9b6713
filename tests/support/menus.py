"""A tree of menus, for the planner. The same rules drive a window and, in `tests/policy`, the fake screen."""

MENUS = {
    "title": ["New Voyage", "Extras", "Options", "Multiplayer", "Erase Progress", "Quit"],
    "Options": ["Gameplay", "Sound", "Video", "Reset to Defaults", "Back"],
    "Gameplay": ["Difficulty", "Hints", "Subtitles", "Back"],
    "Sound": ["Effects", "Music", "Back"],
    "Video": ["Fullscreen", "Shadows", "Language", "Back"],
    "Language": ["English", "Deutsch", "Italiano", "Back"],
    "Extras": ["Scores", "High Scores", "Buy Gems", "Back"],
    "Scores": ["Sheet music for sea shanties", "Reel in D major", "Back"],
    "High Scores": ["Best voyages", "Ada sailed furthest", "Back"],
    "New Voyage": ["Coral Coast", "Frozen Strait", "Start", "Back"],
    "Start": ["Anchors aweigh", "Fair winds"],
    "Quit": ["Do you really want to quit?", "Yes", "No"],
}
VALUES = {"Difficulty": ["Normal", "Hard", "Easy"]} | {
    name: ["On", "Off"] for name in ("Hints", "Subtitles", "Effects", "Music", "Fullscreen", "Shadows")
}


class Menus:
    def __init__(self, menus=MENUS):
        self.menus, self.path, self.clicked = menus, ["title"], []
        self.values = {name: values[0] for name, values in VALUES.items()}
        self.first_values = dict(self.values)

    @property
    def entries(self):
        return self.menus[self.path[-1]]

    @property
    def changed(self):
        return {name: value for name, value in self.values.items() if self.first_values.get(name) != value}

    def label(self, name):
        return f"{name}: {self.values[name]}" if name in VALUES else name

    def click(self, name):
        self.clicked.append(name)
        if name in VALUES:
            values = VALUES[name]
            self.values[name] = values[(values.index(self.values[name]) + 1) % len(values)]
        elif name in ("Back", "No"):
            self.path.pop()
        elif name in self.menus:
            self.path.append(name)
        elif self.path[-1] in ("Language", "New Voyage"):
            self.values[self.path[-1]] = name


if __name__ == "__main__":
    from game import Game, column, options

    class MenuGame(Game):
        menus = Menus()

        def controls(self):
            return column([self.menus.label(name) for name in self.menus.entries], 150)

        def activate(self, control):
            self.menus.click(control.name.partition(":")[0])
            self.log("values", **self.menus.changed)

        def draw(self):
            self.draw_sea(0)
            for control in self.controls():
                self.draw_control(control)

    game = MenuGame(options())
    game.restless = False
    game.run()
