/* The file driver through which HDF5 reads and writes all our files. It differs from HDF5's own in
 * four ways:
 * - It takes no lock, whatever HDF5_USE_FILE_LOCKING says. output_path.h keeps other runs out.
 * - It orders its writes so that a kill loses no row that was flushed earlier.
 * - It keeps a failed write from HDF5, which could then neither close the file nor exit. That write
 *   and all later ones are dropped.
 * - It drops the writes of a forked child, whose exit makes HDF5 flush its parent's files. */
#ifndef MD_FORMATS_HDF5_DRIVER_H
#define MD_FORMATS_HDF5_DRIVER_H

#include <hdf5.h>
#include <stdbool.h>
#include <sys/types.h>

/* An open file. It must stay in place until HDF5 has closed it. */
typedef struct {
    int descriptor;
    pid_t owner;
    int failure; /* the first error number, or 0 */
} md_h5_disk;

/* The caller releases the id, after closing the file. Without `ordered`, HDF5 merges its writes
 * into a few large ones, which suits a file that nothing depends on until it is finished. */
hid_t md_h5_driver_register(bool ordered);

/* Makes a file access property list use the driver on this file. */
herr_t md_h5_driver_select(hid_t access, hid_t driver, md_h5_disk *disk);

/* These do nothing after a failure, and note their own. */
void md_h5_disk_reserve(md_h5_disk *disk, off_t from, off_t bytes);
void md_h5_disk_resize(md_h5_disk *disk, off_t size);
void md_h5_disk_sync(md_h5_disk *disk);

#endif
