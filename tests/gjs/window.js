// The heat map example as it is, under remote control: gjs -m window.js MODEL [PHOTO]

import "./window-remote.js";
import "../../examples/gjs/heat-map/main.js";
