// Drives SQLite from its own header.
include("sqlite3.h");
let sqlite = open("sqlite3");

// An output is memory that C writes to, or an `o` in a signature that overrides the header.
let out = alloc("sqlite3 *");
sqlite.sqlite3_open.invoke(":memory:", out);
let db = out.read();
let prepare = sqlite.function("sqlite3_prepare_v2", "*$sqlite3 S Ii *$sqlite3_stmt.o Pz->Ii");
let exec = sqlite.function("sqlite3_exec", "*$sqlite3 S If Pz Scm{free=sqlite3_free}o->Ii");

let run = |sql, on_row| {
    let outcome = invoke(exec, db, sql, on_row);
    if outcome[0] != constant("SQLITE_OK") { throw outcome[1]; }
};
run.call("CREATE TABLE planet(name TEXT, moons INT)", ());

let insert = prepare.invoke(db, "INSERT INTO planet VALUES (?, ?)", -1)[1];
for planet in [["Earth", 1], ["Mars", 2], ["Neptune", 16]] {
    sqlite.sqlite3_bind_text.invoke(insert, 1, planet[0], -1, constant("SQLITE_TRANSIENT"));
    sqlite.sqlite3_bind_int.invoke(insert, 2, planet[1]);
    sqlite.sqlite3_step.invoke(insert);
    sqlite.sqlite3_reset.invoke(insert);
}
sqlite.sqlite3_finalize.invoke(insert);

// SQLite calls into the script for each row.
const ON_ROW = "int (void *, int count, char **cells, char **names)";
let print_row = callback(ON_ROW, |userdata, count, cells, names| {
    let cells = cast(cells, `char *[${count}]`).read();
    print(cells.map(|cell| text(cell)));
    0
});
run.call("SELECT name, moons FROM planet ORDER BY moons DESC", print_row);

// An SQL function in the script. It runs a query that uses it, so it is entered again while it runs.
let factorial = callback("void (sqlite3_context *, int, sqlite3_value **)", |context, count, values| {
    let n = sqlite.sqlite3_value_int.invoke(cast(values, "sqlite3_value *").read());
    let result = 1;
    if n > 1 {
        let query = invoke(prepare, db, `SELECT ${n} * factorial(${n - 1})`, -1)[1];
        invoke(sqlite.sqlite3_step, query);
        result = invoke(sqlite.sqlite3_column_int, query, 0);
        invoke(sqlite.sqlite3_finalize, query);
    }
    invoke(sqlite.sqlite3_result_int, context, result);
});
let create_function = sqlite.sqlite3_create_function;
create_function.invoke(db, "factorial", 1, constant("SQLITE_UTF8"), (), factorial, (), ());
run.call("SELECT 'factorial(5)', factorial(5)", print_row);

// What a callback throws comes out of the call as it was, once SQLite has returned.
let picky = callback(ON_ROW, |userdata, count, cells, names| {
    throw #{ refused: text(cast(cells, "char *").read()) };
});
try {
    run.call("SELECT name FROM planet WHERE moons = 2", picky);
} catch (error) {
    print(`the callback refused ${error.refused}`);
}

// So do SQLite's own errors, and values that do not fit.
try { run.call("SELECT * FROM comet", ()); } catch (error) { print(error); }
try { sqlite.sqlite3_busy_timeout.invoke(db, 1 << 40); } catch (error) { print(error); }

// A struct of SQLite's, read in place.
let vfs = cast(sqlite.sqlite3_vfs_find.invoke(()), "sqlite3_vfs");
print(`the default file system is ${text(vfs.zName)}`);

print(`closed with status ${sqlite.sqlite3_close.invoke(db)}`);
