use std::io::Read;
use std::os::fd::AsRawFd;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;

/// Runs `work` in a forked child, and gives how it ended and what it wrote to standard error.
pub fn run(work: impl FnOnce()) -> (ExitStatus, String) {
    let (mut reader, writer) = std::io::pipe().unwrap();
    let child = unsafe { libc::fork() };
    assert!(child >= 0, "fork failed");
    if child == 0 {
        unsafe {
            libc::dup2(writer.as_raw_fd(), 2);
            libc::setrlimit(libc::RLIMIT_CORE, &libc::rlimit { rlim_cur: 0, rlim_max: 0 });
            // A deadlock fails the test instead of hanging it.
            libc::alarm(1200);
            libc::_exit(std::panic::catch_unwind(std::panic::AssertUnwindSafe(work)).is_err().into());
        }
    }
    drop(writer);
    let (mut errors, mut status) = (String::new(), 0);
    reader.read_to_string(&mut errors).unwrap();
    unsafe { libc::waitpid(child, &mut status, 0) };
    (ExitStatus::from_raw(status), errors)
}

pub fn passes(test: impl FnOnce()) -> Result<(), libtest_mimic::Failed> {
    match run(test) {
        (status, _) if status.success() => Ok(()),
        (status, errors) => Err(format!("{status}\n{errors}").into()),
    }
}

/// Asserts that `work` aborts, after a message that has `words`.
#[track_caller]
pub fn assert_aborts(words: &str, work: impl FnOnce()) {
    let (status, errors) = run(work);
    assert!(status.signal() == Some(libc::SIGABRT) && errors.contains(words), "{status}: {errors}");
}
