/* A network that is called operator by operator, with no model file. */
#pragma once

#include <gtensor/gtensor.h>

/* Runs a ResNet of basic blocks. The names in @weights say how many it has. */
GTensor *resnet_run (GTensorArchive *weights, GTensor *images, GError **error);
