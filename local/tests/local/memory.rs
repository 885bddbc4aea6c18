use std::fs;

use tandem_local::memory::room_under;

#[test]
fn the_tightest_cap_counts_less_what_is_in_use() {
    let root = tempfile::tempdir().unwrap();
    let room_after = |files: &[(&str, &str)]| {
        for (path, text) in files {
            let path = root.path().join(path);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
        room_under(root.path())
    };
    let process = [("proc/self/status", "VmSize:\t 90 kB\nVmData:\t 2 kB\n"), ("proc/self/cgroup", "0::/a/b\n")];
    assert_eq!(room_after(&process), None);
    let limits = "Max data size  9000  unlimited  bytes\nMax address space  unlimited  unlimited  bytes\n";
    assert_eq!(room_after(&[("proc/self/limits", limits), ("sys/fs/cgroup/a/b/memory.max", "max\n")]), Some(6952));
    let group = [("sys/fs/cgroup/a/memory.max", "5000\n"), ("sys/fs/cgroup/a/memory.stat", "anon 1000\nfile 3000\n")];
    assert_eq!(room_after(&group), Some(4000));
}
