//! The input is a layout, a path and bytes, on three lines. Every way of reading them agrees, and what is
//! read can be written back.
#![no_main]

use sigcall::view::FieldType;
use sigcall::{Layout, Value, View};

const LARGEST: usize = 1024;

fn check_scalar<T: FieldType + Default + Into<Value<'static>>>(layout: &Layout, view: View<'_>, path: &str) {
    if let Ok(field) = layout.field::<T>(path) {
        let mut copy = view.to_buffer().unwrap();
        match view.get(path).unwrap() {
            // A `_Bool` above 1 is no value.
            Value::Raw(_) => return,
            // Plain `char` may be read with either sign.
            Value::Int(..0) if size_of::<T>() == 1 => {}
            value => assert_eq!(view.read(&field).into(), value),
        }
        copy.write(&field, T::default()).unwrap();
        copy.write(&field, view.read(&field)).unwrap();
        assert_eq!(copy.bytes(), view.bytes());
    }
    if let Ok(column) = view.column::<T>(path) {
        let (values, mut copy) = (column.to_vec(), view.to_buffer().unwrap());
        assert_eq!(Value::list(values.clone()), Value::list(column.iter()));
        _ = copy.view_mut().column(path).unwrap().scatter(&values);
        assert_eq!(copy.bytes(), view.bytes());
    }
}

fn check_written_back(view: View<'_>, path: &str) {
    let Ok(value) = view.get(path) else { return };
    let mut copy = view.to_buffer().unwrap();
    copy.bytes_mut().fill(0);
    copy.set(path, value.clone()).unwrap_or_else(|error| panic!("{value:?} was read but cannot be written: {error}"));
    assert_eq!(copy.get(path).unwrap(), value);
}

fn check_rearranged(view: View<'_>) {
    _ = view.to_array_of_structs();
    let (Ok(columns), Ok(value)) = (view.to_struct_of_arrays(), view.value()) else { return };
    let mut copy = view.to_buffer().unwrap();
    copy.bytes_mut().fill(0);
    copy.view_mut().copy_columns_from(columns.view()).unwrap();
    assert_eq!(copy.view().value().unwrap(), value);
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let mut lines = input.splitn(3, |byte| *byte == b'\n');
    let [text, path] = [(); 2].map(|()| String::from_utf8_lossy(lines.next().unwrap_or_default()));
    let mut bytes = lines.next().unwrap_or_default().to_vec();
    sigcall_fuzz::with_prelude(input, |scope| {
        let Some(layout) = Layout::in_scope(&text, scope).ok().filter(|layout| layout.size() <= LARGEST) else {
            return;
        };
        _ = layout.offset_of(&*path);
        bytes.resize(bytes.len().max(layout.size()), 0xa5);
        for view in [layout.view(&bytes), layout.view_array(&bytes)].into_iter().flatten() {
            _ = (view.at(&*path), view.slice::<u16>(&*path), view.with_length(1));
            check_written_back(view, "");
            check_written_back(view, &path);
            check_rearranged(view);
        }
        let checks =
            [check_scalar::<u8>, check_scalar::<i16>, check_scalar::<u32>, check_scalar::<i64>, check_scalar::<u128>];
        for check in checks.into_iter().chain([check_scalar::<f64> as _]) {
            check(&layout, layout.view(&bytes).unwrap(), &path);
        }
    });
});
