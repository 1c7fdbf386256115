//! Keeps our own work from showing in `errno`.

/// The `errno` of this thread. On Windows, the value of `GetLastError`.
///
/// After a call it is what the callee left there.
pub fn errno() -> i32 {
    ::errno::errno().0
}

/// Sets [`errno()`], as some C functions ask their callers to do first.
pub fn set_errno(value: i32) {
    ::errno::set_errno(::errno::Errno(value));
}

/// A value of `errno` that is put back on drop.
pub struct Saved {
    value: i32,
    /// Finding it is a call into the C library, which would be a fifth of some of our calls.
    #[cfg(target_os = "linux")]
    location: *mut i32,
}

#[cfg(target_os = "linux")]
impl Saved {
    #[inline(always)]
    pub fn now() -> Self {
        use std::cell::Cell;
        thread_local! {
            static LOCATION: Cell<*mut i32> = const { Cell::new(std::ptr::null_mut()) };
        }
        #[cold]
        fn find() -> *mut i32 {
            // SAFETY: it has no preconditions.
            LOCATION.set(unsafe { libc::__errno_location() });
            LOCATION.get()
        }
        let known = LOCATION.get();
        let mut saved = Self { value: 0, location: if known.is_null() { find() } else { known } };
        saved.update();
        saved
    }

    #[inline(always)]
    pub fn update(&mut self) {
        // SAFETY: the location lasts as long as its thread, which this value cannot leave.
        self.value = unsafe { self.location.read() };
    }

    #[inline(always)]
    pub fn restore(&self) {
        // SAFETY: as for `update`.
        unsafe { self.location.write(self.value) };
    }
}

#[cfg(not(target_os = "linux"))]
impl Saved {
    pub fn now() -> Self {
        Self { value: errno() }
    }

    pub fn update(&mut self) {
        self.value = errno();
    }

    pub fn restore(&self) {
        set_errno(self.value);
    }
}

impl Drop for Saved {
    #[inline(always)]
    fn drop(&mut self) {
        self.restore();
    }
}

/// Runs `work`, and puts `errno` back as it was.
#[inline]
pub fn preserving<T>(work: impl FnOnce() -> T) -> T {
    let _saved = Saved::now();
    work()
}
