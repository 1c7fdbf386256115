//! A runtime's own error, carried through C though it is not `Send`.

use std::any::Any;
use std::error::Error as _;
use std::fmt;
use std::sync::{Mutex, PoisonError};

use crate::activity;
use crate::error::Error;

struct Thrown {
    message: String,
    owner: u64,
    value: Mutex<Option<Box<dyn Any>>>,
}

// SAFETY: only the owner's thread takes the value or drops it.
unsafe impl Send for Thrown {}
// SAFETY: as for `Send`.
unsafe impl Sync for Thrown {}

impl Drop for Thrown {
    fn drop(&mut self) {
        let value = self.value.get_mut().unwrap_or_else(PoisonError::into_inner);
        if let Some(value) = value.take_if(|_| self.owner != activity::thread_id()) {
            activity::send_home(self.owner, value);
        }
    }
}

impl fmt::Display for Thrown {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl fmt::Debug for Thrown {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&self.message, f)
    }
}

impl std::error::Error for Thrown {}

impl Error {
    /// As [`host`](Self::host), for any value that a script throws, even one that is not `Send`.
    /// [`take_thrown`](Self::take_thrown) gives it back once the call into C has returned.
    ///
    /// ```
    /// use std::rc::Rc;
    ///
    /// let error = sigcall::Error::thrown(Rc::new(7));
    /// assert_eq!(error.message(), "7");
    /// std::thread::scope(|scope| _ = scope.spawn(|| assert_eq!(error.take_thrown::<Rc<i32>>(), None)));
    /// assert_eq!(error.take_thrown::<i32>(), None);
    /// assert_eq!(error.take_thrown(), Some(Rc::new(7)));
    /// ```
    #[cold]
    pub fn thrown<T: fmt::Display + 'static>(value: T) -> Self {
        let (message, owner) = (value.to_string(), activity::register_thread());
        Self::host(Thrown { message, owner, value: Mutex::new(Some(Box::new(value))) })
    }

    /// Takes the value of [`thrown`](Self::thrown), if it is a `T` and this is the thread that threw it.
    pub fn take_thrown<T: 'static>(&self) -> Option<T> {
        let thrown = self.source()?.downcast_ref::<Thrown>().filter(|thrown| thrown.owner == activity::thread_id())?;
        let value = thrown.value.lock().unwrap_or_else(PoisonError::into_inner).take_if(|value| value.is::<T>())?;
        value.downcast().ok().map(|value| *value)
    }
}
