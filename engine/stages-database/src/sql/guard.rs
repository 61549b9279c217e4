//! What SQL from settings may hold.
//!
//! SQLite runs inside the engine, so SQL that a pipeline gives it must open no file but the database.

use super::Dialect;
use super::lexer::{Kind, Token, code, tokens};

const STATEMENTS: [&str; 18] = [
    "ALTER",
    "ANALYZE",
    "BEGIN",
    "COMMIT",
    "CREATE",
    "DELETE",
    "DROP",
    "END",
    "INSERT",
    "PRAGMA",
    "REINDEX",
    "RELEASE",
    "REPLACE",
    "ROLLBACK",
    "SAVEPOINT",
    "SELECT",
    "UPDATE",
    "VALUES",
];

/// Says why the SQL may not run. A server sees to its own files.
pub fn confine(sql: &str, dialect: Dialect) -> Result<(), &'static str> {
    if dialect != Dialect::Sqlite {
        return Ok(());
    }
    let code = code(sql, dialect);
    // Nothing would be bound to one, and its name may hold quotes, which would hide what follows.
    let is_parameter = |token: &Token| {
        matches!(token.kind, Kind::Word | Kind::Symbol) && token.text.contains(['$', '@', ':', '#', '?'])
    };
    if sql.contains('\0') || code.iter().any(is_parameter) {
        return Err("SQL for SQLite can have no parameters, such as ? or :name, and no NUL");
    }
    let is_allowed = |statement: &[Token]| match statement {
        [] => true,
        [only] if only.is("VACUUM") => true,
        [first, ..] if first.is("PRAGMA") => !statement.iter().any(|it| it.text.to_lowercase().contains("_directory")),
        [first, ..] => first.is("WITH") || STATEMENTS.iter().any(|word| first.is(word)),
    };
    match code.split(|token| token.is(";")).all(is_allowed) {
        true => Ok(()),
        false => Err("this statement is not known, or could open another file, as ATTACH and VACUUM INTO do"),
    }
}

/// For an expression that goes into a statement of ours, whose later quotes it must not upset.
pub fn check_fragment(sql: &str, dialect: Dialect) -> Result<(), String> {
    if tokens(sql, dialect).any(|token| !token.is_closed || token.is(";")) {
        return Err("Write one expression, with no semicolon, and with every quote and comment closed.".to_owned());
    }
    confine(&format!("SELECT {sql}"), dialect).map_err(|reason| format!("It cannot be run: {reason}."))
}
