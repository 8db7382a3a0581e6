/* A thread that ends expired approvals and interrupted runs, which no caller may read again. */
#pragma once

void approval_start_sweeper();
void approval_stop_sweeper();
