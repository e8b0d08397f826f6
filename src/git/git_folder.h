/* Finds git's own folders without starting git. These calls block. */
#pragma once

/* Returns the owned path of the folder with the index and HEAD of the checkout at `top`. */
char *cv_git_folder(const char *top);

/* Returns the owned path of the folder that all the checkouts of its repository share. */
char *cv_git_common_folder(const char *top);
