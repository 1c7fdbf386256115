//! `fork`, and systems that restrict executable memory.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use sigcall::{Callback, Function, Value};

use crate::child::passes;
use crate::common::{general_builders, load};

pub fn all() -> Vec<libtest_mimic::Trial> {
    #[allow(unused_mut)]
    let mut trials = crate::trials![
        parent_and_child_keep_their_own_code,
        a_child_can_go_on_while_other_threads_were_busy,
        no_mapping_is_writable_and_executable,
    ];
    // The emulator that runs the other processors' tests passes on neither of these requests.
    #[cfg(target_arch = "x86_64")]
    trials.extend(crate::trials![everything_works_under_mdwe, libffi_takes_over_where_executable_memory_is_refused]);
    trials
}

/// Prepares a function, a callback and a bound function, and checks what they give.
fn exercise(factor: i64) -> Function {
    let times = Callback::new("Il Il->Il", |pair| Ok((pair[0].as_i64().unwrap() * pair[1].as_i64().unwrap()).into()));
    let bound = times.unwrap().bind(&[Some(factor.into()), None]).unwrap();
    assert_eq!(unsafe { bound.call(&[6.into()]) }.unwrap(), (6 * factor).into());
    bound
}

fn parent_and_child_keep_their_own_code() {
    let library = load(
        "#include <sys/wait.h>
         #include <unistd.h>
         int across_fork(int (*f)(int), void (*in_child)(void)) {
           pid_t p = fork(); if (!p) { in_child(); _exit(0); }
           int st; waitpid(p, &st, 0); return st ? -1 : f(6); }",
    );
    for options in general_builders().into_iter().map(|builder| Callback::options().builder(builder)) {
        let times7 = options.typed("Ii->Ii", |x: i32| 7 * x).unwrap();
        let (address, handle, maker) = (times7.address(), std::sync::Mutex::new(Some(times7)), options.clone());
        let churn = options.typed("->", move || {
            drop(handle.lock().unwrap().take());
            maker.typed("Ii->Ii", |x: i32| -x).unwrap().leak();
        });
        let across_fork = library.function("across_fork", "If If->Ii").unwrap();
        assert_eq!(unsafe { across_fork.call(&[address.into(), Value::from(&churn.unwrap())]) }.unwrap(), 42.into());
    }

    // Both write new code after the fork, the parent first, and each must still run its own.
    let before = exercise(2);
    let (mut ready, written) = std::io::pipe().unwrap();
    let child = unsafe { libc::fork() };
    if child == 0 {
        drop(written);
        std::io::copy(&mut ready, &mut std::io::sink()).unwrap();
        exercise(3);
        unsafe { libc::_exit((before.call(&[1.into()]).unwrap() != 2.into()).into()) };
    }
    let (after, mut status) = (exercise(4), 0);
    drop(written);
    unsafe { libc::waitpid(child, &mut status, 0) };
    assert_eq!((status, unsafe { after.call(&[1.into()]) }.unwrap()), (0, 4.into()));
}

fn a_child_can_go_on_while_other_threads_were_busy() {
    let stop = AtomicBool::new(false);
    let outcomes: Vec<_> = std::thread::scope(|scope| {
        for _ in 0..2 {
            scope.spawn(|| (0..).take_while(|_| !stop.load(Relaxed)).for_each(|n| drop(exercise(n))));
        }
        let in_child = |n| {
            unsafe { libc::alarm(60) };
            exercise(n);
        };
        let outcomes = (0..40).map(|n| passes(|| in_child(n))).collect();
        stop.store(true, Relaxed);
        outcomes
    });
    outcomes.into_iter().for_each(Result::unwrap);
}

fn no_mapping_is_writable_and_executable() {
    let _alive = exercise(2);
    let maps = std::fs::read_to_string("/proc/self/maps").unwrap();
    let ours: Vec<_> = maps.lines().filter(|line| line.contains("memfd:sigcall")).collect();
    assert!(!ours.is_empty() && !maps.contains(" rwx"), "{maps}");
}

#[cfg(target_arch = "x86_64")]
fn everything_works_under_mdwe() {
    const PR_SET_MDWE: i32 = 65;
    assert_eq!(unsafe { libc::prctl(PR_SET_MDWE, 1usize, 0usize, 0usize, 0usize) }, 0, "this test needs Linux 6.3");
    assert_eq!(exercise(2).builder_name(), "jit");
    for builder in general_builders() {
        let double = Callback::options().builder(builder).typed("Ii->Ii", |x: i32| 2 * x).unwrap();
        let apply = load("int apply(int (*f)(int)) { return f(20) + 2; }").function("apply", "If->Ii").unwrap();
        assert_eq!(unsafe { apply.call(&[double.into()]) }.unwrap(), 42.into());
    }
}

#[cfg(target_arch = "x86_64")]
fn libffi_takes_over_where_executable_memory_is_refused() {
    use libc::{BPF_ABS, BPF_JEQ, BPF_JMP, BPF_LD, BPF_RET, BPF_W, sock_filter};

    let step = |code: u32, k, jf| sock_filter { code: code as u16, jt: 0, jf, k };
    let mut filter = [
        step(BPF_LD | BPF_W | BPF_ABS, 0, 0),
        step(BPF_JMP | BPF_JEQ, libc::SYS_memfd_create as u32, 1),
        step(BPF_RET, libc::SECCOMP_RET_ERRNO | libc::EACCES as u32, 0),
        step(BPF_RET, libc::SECCOMP_RET_ALLOW, 0),
    ];
    let program = libc::sock_fprog { len: filter.len() as u16, filter: filter.as_mut_ptr() };
    unsafe {
        assert_eq!(libc::prctl(libc::PR_SET_NO_NEW_PRIVS, 1usize, 0usize, 0usize, 0usize), 0);
        assert_eq!(libc::prctl(libc::PR_SET_SECCOMP, libc::SECCOMP_MODE_FILTER as usize, &program), 0);
    }
    assert_ne!(exercise(2).builder_name(), "jit");
    let unusual = Function::from_address(libc::abs as _, "Ii (Nd Ii) Is Nf I3 Nld->Ii").unwrap();
    assert_eq!(unusual.builder_name(), "libffi");
    let words = ["jit builder declines", "no executable memory", "libffi builder declines"];
    crate::common::assert_error(
        Function::from_address(libc::abs as _, "<Nf;4>->"),
        sigcall::ErrorKind::Unsupported,
        &words,
    );
}
