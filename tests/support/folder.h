/* Clears away a test's scratch folder. */
#ifndef STN_TESTS_FOLDER_H
#define STN_TESTS_FOLDER_H

/* With all that it holds. Links are removed, not followed. */
void remove_folder(const char *path);

#endif
