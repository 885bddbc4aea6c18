//! How much more memory this process may take before it is ended for it.

use std::fs;
use std::path::Path;

/// The bytes left under the tightest cap of `ulimit` and of its control groups. Only Linux has such caps to read.
pub fn room() -> Option<usize> {
    room_under(Path::new("/"))
}

/// The same, with `/proc` and `/sys` below `root`.
pub fn room_under(root: &Path) -> Option<usize> {
    let read = |path: &Path| fs::read_to_string(path).unwrap_or_default();
    let [limits, status, groups] = ["limits", "status", "cgroup"].map(|name| read(&root.join("proc/self").join(name)));
    let of_process = [("Max data size", "VmData:"), ("Max address space", "VmSize:")]
        .map(|(cap, used)| Some(figure(&limits, cap)?.saturating_sub(figure(&status, used)? * 1024)));
    let group = groups.lines().find_map(|line| line.strip_prefix("0::/")).unwrap_or_default();
    let of_groups = Path::new(group).ancestors().map(|group| {
        let file = |name: &str| read(&root.join("sys/fs/cgroup").join(group).join(name));
        // The rest of what a group uses is cached files, which give way.
        Some(figure(&file("memory.max"), "")?.saturating_sub(figure(&file("memory.stat"), "anon ")?))
    });
    of_process.into_iter().chain(of_groups).flatten().min()
}

/// The number after a label. "unlimited" and "max" are none.
fn figure(text: &str, label: &str) -> Option<usize> {
    text.lines().find_map(|line| line.strip_prefix(label))?.split_whitespace().next()?.parse().ok()
}
