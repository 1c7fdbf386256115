//! `sigcall_call` of the shared library, which takes what `ffi_call` takes.

use std::ffi::{CString, c_char, c_int, c_void};
use std::mem::{MaybeUninit, transmute};
use std::sync::LazyLock;

use sigcall::types::Kind;
use sigcall::{Library, Signature, Type};

type Pointer = *const c_void;
type Call = unsafe extern "C" fn(Pointer, Pointer, *mut c_void, *mut *mut c_void) -> c_int;
type Parse = unsafe extern "C" fn(Pointer, *const c_char, *mut Pointer) -> c_int;

static LIBRARY: LazyLock<Library> =
    LazyLock::new(|| unsafe { Library::open(crate::capi::build_library().join("libsigcall.so")) }.unwrap());

/// A `sigcall_signature`, which is never freed.
pub struct Prepared(Pointer, Call);

/// The type, with no name that would need a scope.
fn spell(ty: &Type) -> String {
    match ty.kind() {
        Kind::Record(record) => {
            format!("({})", Vec::from_iter(record.members().iter().map(|it| spell(it.ty()))).join(" "))
        }
        _ if ty.is_pointer() => "Ip".into(),
        _ => ty.to_string(),
    }
}

impl Prepared {
    pub fn new(signature: &Signature) -> Self {
        let params = Vec::from_iter(signature.params().iter().map(|param| spell(param.ty())));
        let text = CString::new(format!("{}->{}", params.join(" "), spell(signature.result()))).unwrap();
        let mut prepared = std::ptr::null();
        unsafe {
            let parse = transmute::<Pointer, Parse>(LIBRARY.address("sigcall_signature_parse").unwrap());
            assert_eq!(parse(std::ptr::null(), text.as_ptr(), &mut prepared), 0, "{text:?}");
            Self(prepared, transmute::<Pointer, Call>(LIBRARY.address("sigcall_call").unwrap()))
        }
    }

    #[inline(always)]
    pub unsafe fn call<R>(&self, function: Pointer, arguments: &mut [*mut c_void]) -> R {
        let mut result = MaybeUninit::<R>::uninit();
        unsafe {
            assert!(self.1(self.0, function, result.as_mut_ptr().cast(), arguments.as_mut_ptr()) == 0);
            result.assume_init()
        }
    }
}
