/* OpenMP's threads, of which each calling thread has a team of its own. */
#pragma once

/* Starts the caller's team, and gives its size: gt_get_num_threads(), or less if the system refuses
 * that many. Ask for no more than this, since OpenMP exits when it cannot start a thread. */
int gt_team_start (void);
