"""Things: what moves in the game's world, or stands out from its scenery. Cheap enough for every tick."""
