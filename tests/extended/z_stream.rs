//! zlib's streaming interface, which keeps a pointer to our buffer between calls.

use sigcall::{Buffer, Layout, Library, Value};

const Z_STREAM: &str = "next_in:*I3u avail_in:Iiu total_in:Ilu next_out:*I3u avail_out:Iiu total_out:Ilu msg:S state:Ip
    zalloc:If zfree:If opaque:Ip data_type:Ii adler:Ilu reserved:Ilu";

const STREAM_END: i64 = 1;
const DATA_ERROR: i64 = -3;
const FINISH: i32 = 4;

struct Stream {
    zlib: Library,
    memory: Buffer,
}

impl Stream {
    /// Calls `init`, which takes the stream, `options`, and then checks zlib's version and the struct's size.
    fn new(init: &str, options: &[i32]) -> Self {
        // SAFETY: zlib has no constructors, and this is the function's signature.
        let (zlib, version) = unsafe {
            let zlib = Library::open("z").unwrap();
            (zlib.clone(), zlib.function("zlibVersion", "->S").unwrap().call(&[]).unwrap())
        };
        let mut stream = Self { zlib, memory: Z_STREAM.parse::<Layout>().unwrap().buffer().unwrap() };
        let rest =
            options.iter().map(|option| Value::from(*option)).chain([version, stream.memory.layout().size().into()]);
        assert_eq!(stream.call(init, &format!("{}S Ii", "Ii ".repeat(options.len())), rest.collect()), 0);
        stream
    }

    fn call(&mut self, symbol: &str, rest_types: &str, rest: Vec<Value<'static>>) -> i64 {
        let function = self.zlib.function(symbol, format!("*({Z_STREAM}) {rest_types}->Ii")).unwrap();
        let arguments = Vec::from_iter([Value::from(&mut self.memory)].into_iter().chain(rest));
        // SAFETY: the signature is zlib's, and the stream points only to buffers that are alive.
        unsafe { function.call(&arguments) }.unwrap().as_i64().unwrap()
    }

    /// Runs all of `input` through `symbol`, a few bytes of output at a time, and gives the last status too.
    fn pump(&mut self, symbol: &str, flush: i32, input: &[u8]) -> (Vec<u8>, i64) {
        let room = self.memory.layout().field::<u32>("avail_out").unwrap();
        self.memory.set("next_in", input.as_ptr()).unwrap();
        self.memory.set("avail_in", input.len()).unwrap();
        let (mut output, mut status, mut chunk) = (Vec::new(), 0, [0u8; 16]);
        while status == 0 {
            self.memory.set("next_out", chunk.as_mut_ptr()).unwrap();
            self.memory.write(&room, chunk.len() as u32).unwrap();
            status = self.call(symbol, "Ii", vec![flush.into()]);
            output.extend(&chunk[..chunk.len() - self.memory.read(&room) as usize]);
        }
        (output, status)
    }
}

#[test]
fn text_survives_deflate_and_inflate() {
    let text = "one layout for memory and for calls; ".repeat(40);
    let (mut deflater, mut inflater) = (Stream::new("deflateInit_", &[9]), Stream::new("inflateInit_", &[]));
    let (packed, status) = deflater.pump("deflate", FINISH, text.as_bytes());
    assert!(status == STREAM_END && packed.len() < 100);
    assert_eq!(inflater.pump("inflate", 0, &packed), (text.clone().into_bytes(), STREAM_END));
    assert_eq!(inflater.memory.get("total_out").unwrap(), text.len().into());
    assert_eq!(inflater.memory.get("adler").unwrap(), u32::from_be_bytes(*packed.last_chunk().unwrap()).into());
    assert_eq!([deflater.call("deflateEnd", "", vec![]), inflater.call("inflateEnd", "", vec![])], [0, 0]);
}

#[test]
fn its_message_is_followed() {
    let mut inflater = Stream::new("inflateInit_", &[]);
    assert_eq!(inflater.pump("inflate", 0, b"not zlib").1, DATA_ERROR);
    // SAFETY: zlib's messages are static strings.
    assert_eq!(unsafe { inflater.memory.view().follow_text("msg") }.unwrap(), "incorrect header check".into());
    assert_eq!(inflater.call("inflateEnd", "", vec![]), 0);
}
