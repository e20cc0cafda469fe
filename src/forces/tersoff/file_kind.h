/* Tells what a potential file is for, so that a refusal can name it. */
#ifndef MD_FORCES_TERSOFF_FILE_KIND_H
#define MD_FORCES_TERSOFF_FILE_KIND_H

/* Returns words that complete "the file looks like ...", from its text or else from its name.
 * Returns NULL for a plain Tersoff file, and for one of no known kind. */
const char *md_potential_file_kind(const char *path, const char *text);

#endif
