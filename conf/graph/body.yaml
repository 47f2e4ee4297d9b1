# Joins the body parts that this file lists.
_target_: gnnrun.graphs.builders.sensors.Body
pairs:
  - [torso, right_arm]
  - [torso, left_arm]
  - [torso, right_leg]
  - [torso, left_leg]
