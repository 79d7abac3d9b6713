"""Small games to try steering on. The agent imports none of this, and sees them only as pixels."""
