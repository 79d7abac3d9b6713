"""agentd plays a PC game from its pixels. Its public interface is the command line; no module is public."""
