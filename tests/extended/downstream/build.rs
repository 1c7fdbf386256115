fn main() -> sigcall::Result<()> {
    sigcall::builtins::generate("runtime.builtins")
}
