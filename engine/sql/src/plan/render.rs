//! From a plan to one query, with a step of its `WITH` for each operation.

use std::collections::HashMap;
use std::sync::Arc;

use super::{Item, JoinKind, LEFT, Node, Operation, QueryPart, RIGHT, Relation, SortKey};
use crate::dialect::Dialect;

/// A longer list has a line for each item.
const LINE: usize = 90;

impl Relation {
    /// In no order.
    pub fn sql(&self) -> String {
        Renderer::new(self, false).query(self)
    }

    pub fn sorted_sql(&self) -> String {
        match self.layout.partitions {
            _ if self.layout.order.is_empty() => self.sql(),
            Some(_) => self.wrapped("*", &format!("\nSORT BY {}", self.sort_keys(&self.layout.order))),
            None => self.wrapped("*", &self.order_by()),
        }
    }

    pub fn first_rows_sql(&self, rows: u64) -> String {
        self.wrapped("*", &format!("{}\nLIMIT {rows}", self.order_by()))
    }

    pub fn count_sql(&self) -> String {
        self.wrapped("COUNT(*) AS n", "")
    }

    /// A query that outlives the run, unless it reads something that does not.
    pub fn lasting_sql(&self) -> Option<String> {
        let mut renderer = Renderer::new(self, true);
        let sql = renderer.query(self);
        (!renderer.reads_passing).then_some(sql)
    }

    pub(super) fn sort_keys(&self, keys: &[SortKey]) -> String {
        let key = |SortKey { column, is_descending, has_nulls_first }: &SortKey| {
            let direction = if *is_descending { " DESC" } else { "" };
            format!(
                "{}{direction} NULLS {}",
                self.dialect.name(column),
                if *has_nulls_first { "FIRST" } else { "LAST" }
            )
        };
        keys.iter().map(key).collect::<Vec<_>>().join(", ")
    }

    fn order_by(&self) -> String {
        match self.layout.order.as_slice() {
            [] => String::new(),
            keys => format!("\nORDER BY {}", self.sort_keys(keys)),
        }
    }

    fn wrapped(&self, items: &str, ending: &str) -> String {
        let mut renderer = Renderer::new(self, false);
        let source = renderer.source(self);
        renderer.with_steps(format!("SELECT {items} FROM {source}{ending}"))
    }
}

struct Renderer {
    dialect: Dialect,
    is_lasting: bool,
    reads_passing: bool,
    steps: Vec<String>,
    names: HashMap<*const Node, String>,
}

impl Renderer {
    fn new(relation: &Relation, is_lasting: bool) -> Self {
        Self { dialect: relation.dialect, is_lasting, reads_passing: false, steps: Vec::new(), names: HashMap::new() }
    }

    fn query(&mut self, relation: &Relation) -> String {
        let body = self.body(relation);
        self.with_steps(body)
    }

    fn with_steps(&self, body: String) -> String {
        if self.steps.is_empty() { body } else { format!("WITH {}\n{body}", self.steps.join(", ")) }
    }

    /// What a `FROM` calls it. A number leads a step's name, so that it hides no table that a query reads.
    fn source(&mut self, relation: &Relation) -> String {
        match &relation.node.operation {
            Operation::Table { name, filter: None, is_passing } => {
                self.reads_passing |= is_passing;
                return name.clone();
            }
            Operation::Kept { source, .. } if self.is_lasting => return self.source(source),
            Operation::Kept { table, .. } => return table.clone(),
            _ => {}
        }
        let key = Arc::as_ptr(&relation.node);
        if !self.names.contains_key(&key) {
            let body = self.body(relation);
            let label: String = relation.node.label.get().map_or("step", String::as_str).chars().take(40).collect();
            let name = self.dialect.name(&format!("{}_{label}", self.steps.len() + 1));
            // Indenting it would change any text in it that spans lines.
            self.steps.push(format!("{name} AS (\n{body}\n)"));
            self.names.insert(key, name);
        }
        self.names[&key].clone()
    }

    fn body(&mut self, relation: &Relation) -> String {
        let clause =
            |word: &str, sql: &Option<String>| sql.as_ref().map(|sql| format!("\n{word} {sql}")).unwrap_or_default();
        match &relation.node.operation {
            Operation::Table { name, filter, is_passing } => {
                self.reads_passing |= is_passing;
                format!("SELECT * FROM {name}{}", clause("WHERE", filter))
            }
            Operation::Kept { .. } => format!("SELECT * FROM {}", self.source(relation)),
            Operation::Query { parts } => {
                let part = |part: &QueryPart| match part {
                    QueryPart::Sql(sql) => sql.clone(),
                    QueryPart::Input(input) => self.source(input),
                };
                format!("SELECT * FROM (\n{}\n) AS q", parts.iter().map(part).collect::<String>())
            }
            Operation::Values { rows, items } => {
                let cells: Vec<_> = (1..=items.len()).map(|number| format!("c{number}")).collect();
                let rows: Vec<_> = rows.iter().map(|row| format!("  ({})", row.join(", "))).collect();
                format!("SELECT{}FROM (VALUES\n{}\n) AS v ({})", self.list(items), rows.join(",\n"), cells.join(", "))
            }
            Operation::Select { input, modifier, items, filter } => {
                let items = items.as_ref().map_or_else(|| " * ".to_owned(), |items| self.list(items));
                let select = format!("SELECT {modifier}");
                format!("{}{items}FROM {}{}", select.trim_end(), self.source(input), clause("WHERE", filter))
            }
            Operation::Aggregate { input, items, grouping } => {
                format!("SELECT{}FROM {}{}", self.list(items), self.source(input), clause("GROUP BY", grouping))
            }
            Operation::Join { left, right, kind, condition, items } => {
                let (left, right) =
                    (format!("{} AS {LEFT}", self.source(left)), format!("{} AS {RIGHT}", self.source(right)));
                format!("SELECT{}FROM {}", self.list(items), joined(&left, &right, *kind, condition))
            }
            Operation::Combine { inputs, operator } => {
                let selects: Vec<_> = inputs.iter().map(|it| format!("SELECT * FROM {}", self.source(it))).collect();
                selects.join(&format!("\n{operator}\n"))
            }
        }
    }

    /// With the white space around it.
    fn list(&self, items: &[Item]) -> String {
        let item = |Item { sql, name }: &Item| match self.dialect.name(name) {
            name if name == *sql => name,
            name => format!("{sql} AS {name}"),
        };
        let items: Vec<_> = items.iter().map(item).collect();
        match items.join(", ") {
            line if line.len() <= LINE => format!(" {line}\n"),
            _ => format!("\n  {}\n", items.join(",\n  ")),
        }
    }
}

fn joined(left: &str, right: &str, kind: JoinKind, condition: &str) -> String {
    let on = |word: &str| format!("{left}\n{word} JOIN {right} ON {condition}");
    let only =
        |kept: &str, test: &str, other: &str| format!("{kept}\nWHERE {test} (SELECT 1 FROM {other} WHERE {condition})");
    match kind {
        JoinKind::Inner => on("INNER"),
        JoinKind::Left => on("LEFT"),
        JoinKind::Right => on("RIGHT"),
        JoinKind::Full => on("FULL"),
        JoinKind::Cross => format!("{left}\nCROSS JOIN {right}"),
        JoinKind::LeftSemi => only(left, "EXISTS", right),
        JoinKind::LeftAnti => only(left, "NOT EXISTS", right),
        JoinKind::RightSemi => only(right, "EXISTS", left),
        JoinKind::RightAnti => only(right, "NOT EXISTS", left),
    }
}
