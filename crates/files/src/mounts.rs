//! Tells this system's own disks from those that another system writes to as well.

use std::path::Path;

/// Whether the folder can change without this kernel knowing, as on NFS, FUSE or a host's share.
#[cfg(target_os = "linux")]
pub fn is_shared(folder: &Path) -> bool {
    // The magic numbers of ext2 to ext4, XFS, Btrfs, ZFS, F2FS, bcachefs, tmpfs and overlayfs.
    const LOCAL: [u32; 8] = [
        0xef53,
        0x5846_5342,
        0x9123_683e,
        0x2fc1_2fc1,
        0xf2f5_2010,
        0xca45_1a4e,
        0x0102_1994,
        0x794c_7630,
    ];
    rustix::fs::statfs(folder).is_ok_and(|system| !LOCAL.contains(&(system.f_type as u32)))
}

/// Whether it is on anything but Apple's own two file systems.
#[cfg(target_os = "macos")]
pub fn is_shared(folder: &Path) -> bool {
    rustix::fs::statfs(folder).is_ok_and(|system| {
        let name = system.f_fstypename.map(i8::cast_unsigned);
        !name.starts_with(b"apfs\0") && !name.starts_with(b"hfs\0")
    })
}

/// A network drive has a UNC path, once its links are resolved.
#[cfg(not(any(target_os = "linux", target_os = "macos")))]
pub fn is_shared(folder: &Path) -> bool {
    use std::path::{Component, Prefix};
    let Some(Component::Prefix(first)) = folder.components().next() else { return false };
    matches!(first.kind(), Prefix::UNC(..) | Prefix::VerbatimUNC(..))
}

/// Whether this is Linux under Windows, and the folder is on one of the drives of Windows.
pub fn is_windows_drive(folder: &Path) -> bool {
    cfg!(target_os = "linux")
        && is_shared(folder)
        && std::fs::read_to_string("/proc/sys/kernel/osrelease")
            .is_ok_and(|release| release.to_lowercase().contains("microsoft"))
}
