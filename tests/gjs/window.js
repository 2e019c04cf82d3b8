// The example app as it is, under remote control: gjs -m window.js [ARGUMENT of the app...]

import "./window-remote.js";
import "../../examples/gjs/app/main.js";
