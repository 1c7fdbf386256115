//! Programs that the compiler must refuse. Each has a twin that differs in one part and runs, so
//! that it cannot fail for another reason. `RUSTC_BOOTSTRAP=1` makes rustdoc check the codes too.

macro_rules! refused {
    (@program $($part:tt)*) => {
        concat!(
            "use std::{cell::Cell, ffi::*, rc::Rc, sync::*, thread::spawn};\nuse sigcall::*;\n",
            stringify!($($part)*),
            "\nOk::<(), Error>(())\n```"
        )
    };
    ($($name:ident $code:ident { $($before:tt)* } wrong { $($wrong:tt)* } right { $($right:tt)* } { $($after:tt)* })*) => {$(
        #[doc = concat!("```compile_fail,", stringify!($code), "\n", refused!(@program $($before)* $($wrong)* $($after)*))]
        #[doc = concat!("```\n", refused!(@program $($before)* $($right)* $($after)*))]
        mod $name {}
    )*};
}

refused! {
    a_shared_closure_borrows E0373 { let n = 1; }
        wrong { let closure = || n; }
        right { let closure = move || n; }
        { Callback::typed("->Ii", closure)?; }

    a_local_closure_borrows_outside_a_scope E0373 { let n = 1; }
        wrong { LocalCallback::typed("->Ii", || n)?; }
        right { Callback::scope(|scope| scope.typed("->Ii", || n).map(drop))?; }
        {}

    a_scoped_closure_borrows_from_within_its_scope E0373 {}
        wrong { Callback::scope(|scope| { let n = 1; scope.typed("->Ii", || n).map(drop) })?; }
        right { Callback::scope(|scope| { let n = 1; scope.typed("->Ii", move || n).map(drop) })?; }
        {}

    a_callback_leaves_its_scope E0521 { let mut kept = None; }
        wrong { Callback::scope(|scope| kept = scope.typed("->", || ()).ok()); }
        right { Callback::scope(|_| kept = LocalCallback::typed("->", || ()).ok()); }
        {}

    a_scoped_callback_is_left_with_c E0521 {}
        wrong { Callback::scope(|scope| scope.typed("->", || ()).map(|it| it.leak()))?; }
        right { Callback::scope(|scope| scope.typed("->", || ()).map(|it| it.address()))?; }
        {}

    options_shorten_their_lifetime E0597 { let (n, options) = (1, LocalCallback::options()); }
        wrong { let n: &i32 = &n; }
        right { let n: &i32 = &1; }
        { options.typed("->Ii", move || *n)?; }

    a_local_callback_is_sent E0277 {}
        wrong { let callback = LocalCallback::typed("->", || ())?; }
        right { let callback = Callback::typed("->", || ())?; }
        { spawn(move || drop(callback)).join().unwrap(); }

    local_options_are_sent E0277 {}
        wrong { let options = LocalCallback::options(); }
        right { let options = Callback::options(); }
        { spawn(move || drop(options)).join().unwrap(); }

    a_queue_is_served_by_another_thread E0277 { let queue = CallbackQueue::new(); let serve = move || queue.run_pending(); }
        wrong { spawn(serve); }
        right { serve(); }
        {}

    a_shared_closure_holds_an_rc E0277 {}
        wrong { let n = Rc::new(1); }
        right { let n = Arc::new(1); }
        { Callback::typed("->Ii", move || *n)?; }

    a_string_argument_is_kept E0521 { let kept = Cell::new(None); }
        wrong { LocalCallback::typed("S->", move |text: &CStr| kept.set(Some(text)))?; }
        right { LocalCallback::typed("S->", move |text: &CStr| kept.set(Some(text.to_owned())))?; }
        {}

    a_string_argument_is_called_static E0277 {}
        wrong { fn take(_: &'static CStr) {} }
        right { fn take(_: &CStr) {} }
        { Callback::typed("S->", take)?; }

    a_value_argument_is_kept E0521 { let kept = Cell::new(Value::Void); }
        wrong { LocalCallback::new("S->", move |all| Ok(kept.replace(all[0].clone())))?; }
        right { LocalCallback::new("S->", move |all| Ok(kept.replace(all[0].clone().into_owned())))?; }
        {}

    a_buffer_is_used_while_lent E0506 { let mut bytes = [0u8; 4]; let lent = Value::from(&mut bytes[..]); }
        wrong { bytes[0] = 1; drop(lent); }
        right { drop(lent); bytes[0] = 1; }
        {}

    a_value_outlives_its_callback E0505 { let callback = Callback::typed("->", || ())?; let lent = Value::from(&callback); }
        wrong { drop(callback); drop(lent); }
        right { drop(lent); drop(callback); }
        {}

    a_view_outlives_its_bytes E0505 { let (layout, bytes) = (Layout::new("Ii")?, vec![0; 4]); let view = layout.view(&bytes)?; }
        wrong { drop(bytes); view.value()?; }
        right { view.value()?; drop(bytes); }
        {}

    a_conversion_lends_a_temporary E0597 { struct Name; }
        wrong { impl ToC for Name { fn to_c<'v>(&'v self, to: value::Place<'_, 'v>) -> Result<()> { let text = CString::default(); to.c_str(&text) } } }
        right { impl ToC for Name { fn to_c<'v>(&'v self, to: value::Place<'_, 'v>) -> Result<()> { let text = CString::default(); to.text(text.as_bytes()) } } }
        {}

    local_userdata_is_sent E0277 { let callback = LocalCallback::new("Pu->", |_| Ok(Value::Void))?; }
        wrong { let userdata = callback.userdata(Cell::new(1)); }
        right { let userdata = callback.userdata(Mutex::new(1)); }
        { spawn(move || drop(userdata)).join().unwrap(); }

    shared_userdata_holds_an_rc E0277 { let callback = Callback::raw("Pu->", |_| Ok(()))?; }
        wrong { callback.userdata(Rc::new(1)); }
        right { callback.userdata(Arc::new(1)); }
        {}
}
