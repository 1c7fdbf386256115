//! Executable memory that is never writable in the same mapping.
//!
//! Code goes into chunks of a memory file that is mapped twice, and only the newest chunk keeps its
//! writable mapping. Bytes are written once and never reused: a chunk is unmapped when the last code
//! in it is dropped. So no thread can run what is being overwritten, and after a `fork` it is enough
//! that the child starts a chunk of its own.

use std::ffi::c_void;
use std::fs::File;
use std::io::{self, Write};
use std::os::fd::{AsRawFd, FromRawFd};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::unwind::Registration;
use crate::error::{Error, Result, error};
use crate::sys::fork::{self, Global};

/// A multiple of every page size in use.
pub const CHUNK: usize = 64 << 10;

/// Code starts on a boundary of the processor's fetch blocks.
const CODE_ALIGN: usize = 64;

struct Mapping {
    start: *mut u8,
    size: usize,
}

// SAFETY: a mapping belongs to the process, not to a thread.
unsafe impl Send for Mapping {}
// SAFETY: a shared reference gives only the address.
unsafe impl Sync for Mapping {}

impl Mapping {
    /// Maps `file`, or zeroed memory, at `at`, or where the system likes if that is null.
    ///
    /// # Safety
    ///
    /// Whatever is at a non-null `at` is the caller's to replace.
    unsafe fn new(at: *mut u8, size: usize, protection: i32, flags: i32, file: Option<&File>) -> io::Result<Self> {
        let flags = flags | if at.is_null() { 0 } else { libc::MAP_FIXED };
        // SAFETY: only a fixed mapping touches existing memory, and the caller owns that.
        match unsafe { libc::mmap(at.cast(), size, protection, flags, file.map_or(-1, File::as_raw_fd), 0) } {
            libc::MAP_FAILED => Err(io::Error::last_os_error()),
            start => Ok(Self { start: start.cast(), size }),
        }
    }

    fn of(file: &File, size: usize, protection: i32, flags: i32) -> io::Result<Self> {
        // SAFETY: the system chooses the address.
        unsafe {
            Self::new(std::ptr::null_mut(), size, libc::PROT_READ | protection, libc::MAP_SHARED | flags, Some(file))
        }
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: the mapping is ours, and nothing refers to it any more.
        unsafe { libc::munmap(self.start.cast(), self.size) };
    }
}

fn memory_file() -> io::Result<File> {
    // SAFETY: the name ends in NUL, and a descriptor that comes back is ours alone.
    unsafe {
        match libc::memfd_create(c"sigcall".as_ptr(), libc::MFD_CLOEXEC) {
            -1 => Err(io::Error::last_os_error()),
            descriptor => Ok(File::from_raw_fd(descriptor)),
        }
    }
}

/// Runs `map`, unless a policy has refused it before: each refusal may be written to an audit log.
fn unless_refused<T>(map: impl FnOnce() -> io::Result<T>) -> Result<T> {
    static REFUSED: AtomicBool = AtomicBool::new(false);
    let refusal =
        |why: &dyn std::fmt::Display| -> Error { error!(Unsupported, "the system gives no executable memory ({why})") };
    if REFUSED.load(Ordering::Relaxed) {
        return Err(refusal(&"its policy refuses it"));
    }
    map().map_err(|why| {
        REFUSED.store(why.kind() == io::ErrorKind::PermissionDenied, Ordering::Relaxed);
        refusal(&why)
    })
}

struct Chunk {
    // Declared first, so that the unwinder forgets the addresses before they can be mapped again.
    unwind: Option<Registration>,
    executable: Mapping,
}

impl Drop for Chunk {
    fn drop(&mut self) {
        // The unwinder has a lock of its own, which `fork` must not find held.
        fork::exclusive(|| self.unwind = None);
    }
}

/// The chunk that is being filled.
struct Filling {
    chunk: Arc<Chunk>,
    writable: Mapping,
    used: usize,
    generation: usize,
}

impl Filling {
    fn new(size: usize) -> io::Result<Self> {
        let file = memory_file()?;
        file.set_len(size as u64)?;
        let executable = Mapping::of(&file, size, libc::PROT_EXEC, 0)?;
        let writable = Mapping::of(&file, size, libc::PROT_WRITE, libc::MAP_POPULATE)?;
        let chunk = Arc::new(Chunk { unwind: Some(Registration::new(executable.start, size)), executable });
        Ok(Self { chunk, writable, used: 0, generation: fork::generation() })
    }
}

/// Machine code that stays executable while this, or a clone of it, lives.
#[derive(Clone)]
pub struct Code {
    chunk: Arc<Chunk>,
    offset: u32,
    size: u32,
}

impl Code {
    /// Copies `bytes` into executable memory.
    pub fn publish(bytes: &[u8]) -> Result<Self> {
        static FILLING: Global<Option<Filling>> = Global::new(None);
        let size = u32::try_from(bytes.len()).map_err(|_| error!(Limit, "too much code at once"))?;
        // Dropping a chunk takes the lock, so it waits until that is released.
        let mut retired = None;
        let code = FILLING.with(|filling| {
            let has_room =
                |open: &Filling| open.generation == fork::generation() && open.used + bytes.len() <= open.writable.size;
            retired = filling.take_if(|open| !has_room(open));
            let open = match filling {
                Some(open) => open,
                None => filling.insert(unless_refused(|| Filling::new(bytes.len().max(1).next_multiple_of(CHUNK)))?),
            };
            let offset = open.used;
            open.used = (offset + bytes.len()).next_multiple_of(CODE_ALIGN);
            // SAFETY: the range lies in the mapping, and was never handed out.
            unsafe { open.writable.start.add(offset).copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
            Ok::<_, Error>(Self { chunk: open.chunk.clone(), offset: offset as u32, size })
        })?;
        make_fetchable(code.bytes());
        Ok(code)
    }

    pub fn bytes(&self) -> &[u8] {
        // SAFETY: `publish` wrote these bytes, nothing changes them, and the chunk keeps them mapped.
        unsafe { std::slice::from_raw_parts(self.address(0).cast(), self.size as usize) }
    }

    pub fn address(&self, offset: usize) -> *const c_void {
        self.chunk.executable.start.wrapping_add(self.offset as usize + offset).cast()
    }
}

/// Flushes the instruction cache where the processor needs that.
fn make_fetchable(code: &[u8]) {
    dynasmrt::cache_control::synchronize_icache(code);
    dynasmrt::cache_control::prepare_for_execution(code);
}

/// Maps one chunk of `code`, and right after it one chunk of zeroed private data, for good.
pub fn code_beside_data(code: &[u8; CHUNK]) -> Result<*mut u8> {
    let start = unless_refused(|| {
        let mut file = memory_file()?;
        file.write_all(code)?;
        let (private, data) = (libc::MAP_PRIVATE | libc::MAP_ANONYMOUS, libc::PROT_READ | libc::PROT_WRITE);
        // SAFETY: the system chooses the first address, and the second mapping replaces half of the first.
        unsafe {
            let both = Mapping::new(std::ptr::null_mut(), 2 * CHUNK, data, private, None)?;
            let executable = libc::PROT_READ | libc::PROT_EXEC;
            std::mem::forget(Mapping::new(both.start, CHUNK, executable, libc::MAP_SHARED, Some(&file))?);
            Ok(std::mem::ManuallyDrop::new(both).start)
        }
    })?;
    // SAFETY: those bytes were just mapped, and are never unmapped or changed.
    make_fetchable(unsafe { std::slice::from_raw_parts(start, CHUNK) });
    Ok(start)
}
