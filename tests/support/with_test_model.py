"""The agentd command, with a test model in place of llama.cpp.

Given SPOTTER=1, it prefers the direct path and points at whatever is magenta. Otherwise the ranking decides.
"""

import os
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[2]))

from agentd.__main__ import main
from agentd.agent.models import roles
from tests.grounding.models import Abstainer, Spotter

model = Spotter(preference={"direct": 0.95, "marks": 0.3}) if os.environ.get("SPOTTER") else Abstainer()
model.close = lambda: None
roles.open_model = lambda _name: model
main()
