use std::cell::RefCell;

use sigcall::{Builder, ErrorKind, Function, Scope, Target, Value, errno, set_errno, with_context};

use crate::common::{assert_error, load};
use crate::{each_builder, each_libc};

#[test]
fn the_default_builder_is_generated_code() {
    let pow = unsafe { sigcall::Library::open("m") }.unwrap().function("pow", "Nd Nd->Nd").unwrap();
    assert_eq!(pow.builder_name(), "jit");
    assert_eq!(unsafe { pow.call(&[2.0.into(), 10.into()]) }.unwrap().as_f64(), Some(1024.0));
}

#[test]
fn integers_are_taken_up_to_the_edges_of_their_type_and_no_further() {
    let types = [("I3", "int8_t"), ("I3u", "uint8_t"), ("I4", "int16_t"), ("I4u", "uint16_t")];
    let types = [types, [("I5", "int32_t"), ("I5u", "uint32_t"), ("I6", "int64_t"), ("I6u", "uint64_t")]].concat();
    let source = types.iter().map(|(name, c)| format!("{c} {name}({c} n) {{ calls++; return n; }}\n"));
    let library = load(&format!("#include <stdint.h>\nint calls;\n{}", source.collect::<String>()));
    let calls = || unsafe { library.address("calls").unwrap().cast::<i32>().read() };
    for (library, (index, (name, _))) in
        each_builder(&library).iter().flat_map(|l| types.iter().enumerate().map(move |t| (l, t)))
    {
        let same = library.function(name, format!("{name}->{name}")).unwrap();
        let bits = 8 << (index / 2);
        let (low, high) =
            if index % 2 == 0 { (-1i128 << (bits - 1), (1 << (bits - 1)) - 1) } else { (0, (1 << bits) - 1) };
        for n in [low, high, 0, 1] {
            assert_eq!(unsafe { same.call(&[n.into()]) }.unwrap().as_i128(), Some(n), "{name}");
        }
        let before = calls();
        for wrong in [(low - 1).into(), (high + 1).into(), 1.5.into(), Value::Null, "1".into()] {
            assert_error(unsafe { same.call(&[wrong]) }, ErrorKind::Value, &["argument 1"]);
        }
        assert_eq!(calls(), before, "C ran on a wrong value");
    }
}

#[test]
fn a_float_keeps_its_bits_and_refuses_what_overflows() {
    let library = load(
        "float same(float x) { return x; }
         float from_bits(unsigned bits) { union { unsigned u; float f; } x = { bits }; return x.f; }
         unsigned to_bits(float f) { union { float f; unsigned u; } x = { f }; return x.u; }",
    );
    for library in each_builder(&library) {
        let (from_bits, to_bits) =
            (library.function("from_bits", "Iiu->Nf").unwrap(), library.function("to_bits", "Nf->Iiu").unwrap());
        for bits in [0u32, 1, 0x8000_0000, 0x7f7f_ffff, 0x7f80_0000, 0xff80_0000, 0x7f80_0001, 0xffbf_ffff, 0x7fc0_1234]
        {
            assert_eq!(
                unsafe { to_bits.call(&[from_bits.call(&[bits.into()]).unwrap()]) }.unwrap(),
                bits.into(),
                "{bits:#x}"
            );
        }
        assert_error(unsafe { to_bits.call(&[1e39.into()]) }, ErrorKind::Value, &["argument 1"]);
    }
}

#[test]
fn mistakes_name_their_position() {
    for libc in each_libc() {
        let strncmp = libc.function("strncmp", "S S count:Iu->Ii").unwrap();
        assert_error(unsafe { strncmp.call(&["a".into()]) }, ErrorKind::Value, &["takes 3 values, not 1"]);
        assert_error(
            unsafe { strncmp.call(&["a".into(), "b\0c".into(), 1.into()]) },
            ErrorKind::Value,
            &["argument 2", "NUL"],
        );
        assert_error(
            unsafe { strncmp.call(&["a".into(), "b".into(), (-1).into()]) },
            ErrorKind::Value,
            &["argument 3 (`count`)"],
        );
        assert_error(libc.function("abs", "Ii Q->Ii"), ErrorKind::Signature, &["column 4"]);
    }
    let other = Target::ALL.into_iter().find(|target| *target != Target::HOST).unwrap();
    let foreign = Scope::for_target(other).parse_signature("Ii->Ii").unwrap();
    assert_error(each_libc()[0].function("abs", foreign), ErrorKind::Unsupported, &[&other.to_string()]);
    assert_error(Builder::named("llvm"), ErrorKind::NotFound, &["jit, static, libffi"]);
}

#[test]
fn an_output_is_never_dropped_silently() {
    for libc in each_libc() {
        let strtol = libc.function("strtol", "S So Ii->Il").unwrap();
        let arguments = ["ff rest".into(), 16.into()];
        assert_error(unsafe { strtol.call(&arguments) }, ErrorKind::Value, &["call_with_outputs"]);
        assert_error(unsafe { strtol.call_with_outputs::<2>(&arguments) }, ErrorKind::Value, &["has 1"]);
        let (number, [rest]) = unsafe { strtol.call_with_outputs(&arguments) }.unwrap();
        assert_eq!((number, rest), (255.into(), " rest".into()));
    }
}

#[test]
fn errno_is_the_callees() {
    let library = load(
        "#include <errno.h>
         #include <stdlib.h>
         #include <string.h>
         int refuse(void) { errno = EDOM; return -1; }
         char *refuse_with(char *text) { errno = EDOM; return strdup(text); }
         void clobbering_free(void *p) { free(p); errno = ENOENT; }
         int seen(const char *text, ...) { return errno; }",
    );
    for library in each_builder(&library) {
        assert_eq!(
            (unsafe { library.function("refuse", "->Ii").unwrap().call(&[]) }.unwrap(), errno()),
            ((-1).into(), 33)
        );
        let refuse_with = library.function("refuse_with", "Scm->Scm{free=clobbering_free}").unwrap();
        set_errno(0);
        assert_eq!((unsafe { refuse_with.call(&["x".into()]) }.unwrap(), errno()), ("x".into(), 33));
        let seen = library.function("seen", "S ...->Ii").unwrap();
        set_errno(77);
        assert_eq!(unsafe { seen.call(&["x".repeat(1 << 20).into(), 1.5.into()]) }.unwrap(), 77.into());
    }
}

#[test]
fn hidden_arguments_take_no_value() {
    let library = load(
        "long hidden(long a, void *null, long *context, long *self) { return a + (null ? 1000 : 0) + *context * 10 + *self * 100; }",
    );
    let (context, invocant) = (2i64, 3i64);
    for library in each_builder(&library) {
        let hidden = library.function("hidden", "Il Pz Pj Pi->Il").unwrap();
        let call = || unsafe { hidden.call(&[1.into(), (&raw const invocant).into()]) };
        assert_eq!(with_context(&context, call).unwrap(), 321.into());
        assert_error(call(), ErrorKind::Value, &["with_context"]);
        let typed = hidden.typed::<(i64, &i64), i64>().unwrap();
        assert_eq!(with_context(&context, || unsafe { typed.call((1, &invocant)) }).unwrap(), 321);
    }
}

#[test]
fn an_open_variadic_takes_any_list_of_extras() {
    for libc in each_libc() {
        let snprintf = libc.function("snprintf", "S{128}o Iu S ...->Ii").unwrap();
        // More lists than one function remembers.
        for kinds in 0..512u32 {
            let (mut format, mut expected, mut extras) = (String::new(), String::new(), Vec::new());
            for nth in 0..9 {
                let is_float = kinds >> nth & 1 == 1;
                format += if is_float { "%.1f " } else { "%d " };
                expected += &if is_float { format!("{nth}.5 ") } else { format!("-{} ", nth + 1) };
                extras.push(if is_float { Value::from(f64::from(nth) + 0.5) } else { (-nth - 1).into() });
            }
            let arguments = [vec![128.into(), format.into()], extras].concat();
            assert_eq!(unsafe { snprintf.call_with_outputs(&arguments) }.unwrap().1, [expected.into()]);
        }
        let too_many = vec![Value::from(0); 1100];
        assert_error(unsafe { snprintf.call_with_outputs::<1>(&too_many) }, ErrorKind::Limit, &["1024"]);
    }
}

#[test]
fn a_runtime_is_released_only_while_c_runs() {
    struct Logged<'a>(&'a RefCell<Vec<&'static str>>);

    impl sigcall::ToC for Logged<'_> {
        fn to_c<'v>(&'v self, place: sigcall::value::Place<'_, 'v>) -> sigcall::Result<()> {
            self.0.borrow_mut().push("convert");
            place.int(-4)
        }
    }

    impl Drop for Logged<'_> {
        fn drop(&mut self) {
            self.0.borrow_mut().push("acquire");
            set_errno(99);
        }
    }

    let log = RefCell::new(Vec::new());
    let (abs, arguments) = (each_libc()[0].function("abs", "Ii->Ii").unwrap(), [Logged(&log)]);
    let release = || {
        log.borrow_mut().push("release");
        Logged(&log)
    };
    set_errno(0);
    let result: Value = unsafe { abs.invoke_released(&arguments, &mut Vec::new(), release) }.unwrap();
    assert_eq!((result, errno(), log.borrow().clone()), (4.into(), 0, vec!["convert", "release", "acquire"]));
}

#[test]
fn threads_share_one_function() {
    let labs: Function = each_libc()[0].function("labs", "Il->Il").unwrap();
    let sum =
        |thread: i64| (0..1000).map(|n| unsafe { labs.call(&[(-n * thread).into()]) }.unwrap().as_i64().unwrap()).sum();
    let sums: Vec<i64> = std::thread::scope(|scope| {
        Vec::from_iter((1..=4).map(|thread| scope.spawn(move || sum(thread))))
            .into_iter()
            .map(|thread| thread.join().unwrap())
            .collect()
    });
    assert_eq!(sums, [499_500, 999_000, 1_498_500, 1_998_000]);
}

#[test]
fn a_failed_call_takes_back_only_its_own_outputs() {
    /// A runtime whose integers have 64 bits.
    #[derive(Debug, PartialEq)]
    struct Int(i64);

    impl sigcall::FromC<'_> for Int {
        fn int(n: i64) -> sigcall::Result<Self> {
            Ok(Self(n))
        }
        fn null() -> sigcall::Result<Self> {
            unreachable!()
        }
        fn float(_: f64) -> sigcall::Result<Self> {
            unreachable!()
        }
        fn pointer(_: *mut std::ffi::c_void) -> sigcall::Result<Self> {
            unreachable!()
        }
        fn text(_: std::borrow::Cow<'_, [u8]>) -> sigcall::Result<Self> {
            unreachable!()
        }
        fn list(_: Vec<Self>) -> sigcall::Result<Self> {
            unreachable!()
        }
        fn record(_: sigcall::value::Names<'_>, _: Vec<Self>) -> sigcall::Result<Self> {
            unreachable!()
        }
    }

    let library = load("long give(long *a, long *b, long last, long result) { *a = 1; *b = last; return result; }");
    let give = library.function("give", "Ilo Iluo Il Il->Ilu").unwrap();
    let mut outputs = vec![Int(9)];
    for (values, place) in [([-1i64, 3], "output 2"), ([2, -1], "the result")] {
        assert_eq!(unsafe { give.invoke(&values, &mut outputs) }.unwrap_err().place(), Some(place));
        assert_eq!(outputs, [Int(9)]);
    }
    assert_eq!(unsafe { give.invoke(&[2i64, 3], &mut outputs) }.unwrap(), Int(3));
    assert_eq!(outputs, [Int(9), Int(1), Int(2)]);
}
