//! The file and the statements that carry out some changes.
//!
//! A row is a line of JSON with its cells' text under `c0`, `c1` and so on. Rows that give the same columns form a
//! group, whose number is under `g`, and each group has one statement.

use std::collections::HashMap;
use std::io::{BufWriter, Write};

use flate2::Compression;
use flate2::write::GzEncoder;

use super::cells::Cell;
use super::change::{Change, Operation};
use super::tables::Table;
use crate::client::{Kind, TableColumn, sql};

/// The temporary table that files are copied into. Its one column is `R`.
pub const LANDING: &str = "MILLRACE_LANDING";

pub struct Plan {
    pub file: Vec<u8>,
    pub statements: Vec<String>,
}

/// Each column's cell, if the row gives one.
type Row<'a> = Vec<Option<&'a Cell>>;

/// What the changes of one key add up to.
#[derive(Default)]
struct Net<'a> {
    deletes: Option<Row<'a>>,
    writes: Option<Row<'a>>,
}

/// `unfit_as_null` turns what Snowflake cannot convert into null.
pub fn plan(table: &Table, changes: &[Change], unfit_as_null: bool) -> Plan {
    let nets = net_changes(table, changes);
    // A key may be deleted and then written again, so deletes come first.
    let deletes = nets.iter().filter_map(|net| Some((true, net.deletes.as_ref()?)));
    let rows = deletes.chain(nets.iter().filter_map(|net| Some((false, net.writes.as_ref()?))));
    let (mut groups, mut statements) = (HashMap::new(), Vec::new());
    let file = file_of(rows.map(|(is_delete, row)| {
        let places: Vec<_> = (0..row.len()).filter(|at| row[*at].is_some()).collect();
        let group = *groups.entry((is_delete, places)).or_insert_with_key(|(_, places)| {
            statements.push(statement(table, places, statements.len(), is_delete, unfit_as_null));
            statements.len() - 1
        });
        (group, row.clone())
    }));
    Plan { file, statements }
}

/// Its one query gives the places of each change (`G`) and column (`C`) whose text Snowflake cannot convert.
pub fn screening(table: &Table, changes: &[Change]) -> Option<Plan> {
    let is_doubtful = |cell: &&Cell| matches!(cell, Cell::Doubtful(_));
    let tests: String = (table.columns.iter().enumerate())
        .filter(|(at, _)| changes.iter().any(|change| change.cell(*at).filter(is_doubtful).is_some()))
        .filter_map(|(at, column)| {
            Some(format!(" WHEN {} IS NOT NULL AND {} IS NULL THEN {at}", text(at), attempt(at, column)?))
        })
        .collect();
    let query =
        format!("SELECT G, C FROM (SELECT R:g::INT AS G, CASE{tests} END AS C FROM {LANDING}) WHERE C IS NOT NULL");
    let rows = changes.iter().map(|change| change.cells.iter().map(|cell| cell.as_ref().filter(is_doubtful)).collect());
    (!tests.is_empty()).then(|| Plan { file: file_of(rows.enumerate()), statements: vec![query] })
}

/// MERGE must meet each key once, so each key's changes are added up here, in order.
fn net_changes<'a>(table: &Table, changes: &'a [Change]) -> Vec<Net<'a>> {
    let (mut nets, mut places) = (Vec::<Net>::new(), HashMap::new());
    for change in changes {
        let key: Vec<_> = table.key.iter().map(|at| change.cell(*at).and_then(Cell::text)).collect();
        let place = if key.is_empty() { nets.len() } else { *places.entry(key).or_insert(nets.len()) };
        nets.resize_with(nets.len().max(place + 1), Net::default);
        // Null is the default of most columns, and naming them keeps sparse rows in one group.
        let blank = |column: &TableColumn| {
            (change.operation == Operation::Insert && !column.has_default).then_some(&Cell::Null)
        };
        let row: Row = table.columns.iter().enumerate().map(|(at, column)| change.cell(at).or(blank(column))).collect();
        let net = &mut nets[place];
        match (change.operation, &mut net.writes) {
            (Operation::Delete, _) => *net = Net { deletes: Some(row), writes: None },
            (_, Some(earlier)) => earlier.iter_mut().zip(row).for_each(|(old, new)| *old = new.or(*old)),
            (_, None) => net.writes = Some(row),
        }
    }
    nets
}

fn file_of<'a>(rows: impl Iterator<Item = (usize, Row<'a>)>) -> Vec<u8> {
    let write = || {
        let mut file = BufWriter::new(GzEncoder::new(Vec::new(), Compression::fast()));
        for (group, row) in rows {
            write!(file, "{{\"g\":{group}")?;
            for (at, text) in row.iter().enumerate().filter_map(|(at, cell)| Some((at, (*cell)?.text()?))) {
                write!(file, ",\"c{at}\":")?;
                serde_json::to_writer(&mut file, text)?;
            }
            file.write_all(b"}\n")?;
        }
        file.into_inner()?.finish()
    };
    write().expect("memory takes every write")
}

fn statement(table: &Table, places: &[usize], group: usize, is_delete: bool, unfit_as_null: bool) -> String {
    let list = |places: &[usize], separator: &str, each: &dyn Fn(usize, String) -> String| {
        places.iter().map(|&at| each(at, sql::quoted_name(&table.columns[at].name))).collect::<Vec<_>>().join(separator)
    };
    let value = |at: usize| {
        let column = &table.columns[at];
        attempt(at, column).filter(|_| unfit_as_null).unwrap_or_else(|| conversion(at, column))
    };
    let values = list(places, ", ", &|at, _| format!("{} AS C{at}", value(at)));
    let source = format!("SELECT {values} FROM {LANDING} WHERE R:g::INT = {group}");
    let (target, names) = (table.quoted(), list(places, ", ", &|_, name| name));
    if table.key.is_empty() {
        return format!("INSERT INTO {target} ({names}) {source}");
    }
    let matching = list(&table.key, " AND ", &|at, name| format!("T.{name} = S.C{at}"));
    let merge = format!("MERGE INTO {target} AS T USING ({source}) AS S ON {matching}");
    if is_delete {
        return format!("{merge} WHEN MATCHED THEN DELETE");
    }
    let others: Vec<_> = places.iter().copied().filter(|at| !table.key.contains(at)).collect();
    let update = match list(&others, ", ", &|at, name| format!("T.{name} = S.C{at}")) {
        nothing if nothing.is_empty() => nothing,
        assignments => format!(" WHEN MATCHED THEN UPDATE SET {assignments}"),
    };
    format!(
        "{merge}{update} WHEN NOT MATCHED THEN INSERT ({names}) VALUES ({})",
        list(places, ", ", &|at, _| format!("S.C{at}"))
    )
}

fn text(at: usize) -> String {
    format!("R:c{at}::VARCHAR")
}

fn conversion(at: usize, column: &TableColumn) -> String {
    let (text, sql_type) = (text(at), &column.sql_type);
    match column.kind {
        Kind::Text => text,
        Kind::Binary => format!("TO_BINARY({text}, 'HEX')"),
        Kind::Variant => format!("PARSE_JSON({text})"),
        Kind::Other if sql_type.starts_with("GEO") => format!("TO_{sql_type}({text})"),
        Kind::Other if sql_type.starts_with("VECTOR") => format!("PARSE_JSON({text})::ARRAY::{sql_type}"),
        Kind::Object | Kind::Array => format!("PARSE_JSON({text})::{sql_type}"),
        _ => format!("{text}::{sql_type}"),
    }
}

/// A conversion that gives null in place of an error, for the types whose text may be doubtful.
fn attempt(at: usize, column: &TableColumn) -> Option<String> {
    let (text, sql_type) = (text(at), &column.sql_type);
    match column.kind {
        Kind::Binary => Some(format!("TRY_TO_BINARY({text}, 'HEX')")),
        Kind::Other if sql_type.starts_with("GEO") => Some(format!("TRY_TO_{sql_type}({text})")),
        kind => kind.time_format().map(|_| format!("TRY_CAST({text} AS {sql_type})")),
    }
}
