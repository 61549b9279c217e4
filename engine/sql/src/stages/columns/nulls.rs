//! The Null Handling processor.

use millrace_stage::{About, Choice, Form, Role, json};

use crate::fault::Result;
use crate::plan::Item;
use crate::planner::Planner;
use crate::stage::{Planned, SqlStage, about};
use crate::stream::Stream;
use crate::text::{ColumnName, Sql, Use};

/// Replaces nulls, makes nulls, or leaves out the rows that have them.
///
/// Each rule sees what those above it have done.
#[derive(Form)]
pub struct NullHandling {
    /// They are applied in order.
    #[setting(tab = "Rules", required, default = [json!({"action": "replace"})])]
    rules: Vec<Rule>,
}

#[derive(Form)]
struct Rule {
    /// What it does.
    #[setting(default = "replace")]
    action: Action,
    /// Blank is all of them.
    columns: Vec<ColumnName>,
    /// As text, which is read as each column's type.
    #[setting(when(action = ["replace", "nullify"]), example = "0")]
    value: String,
    /// In the back end's SQL.
    #[setting(required, when(action = "compute"), example = "list_price")]
    expression: Sql,
}

#[derive(Clone, Copy, Choice)]
enum Action {
    #[choice(label = "Replace null with a value")]
    Replace,
    #[choice(label = "Replace null with an expression")]
    Compute,
    #[choice(label = "Replace a value with null")]
    Nullify,
    #[choice(label = "Leave out a row if any is null")]
    DropAny,
    #[choice(label = "Leave out a row if all are null")]
    DropAll,
}

impl SqlStage for NullHandling {
    const ABOUT: About = about("null_handling", "Null Handling", Role::Processor, icondata_lu::LuCircleOff, &[]);
    const BLAMED: &'static str = "rules";

    fn plan(&self, inputs: &[Stream], planner: &mut Planner) -> Result<Planned> {
        let (input, dialect, mut rows) = (&inputs[0], planner.dialect, inputs[0].relation.clone());
        for (at, Rule { action, columns, value, expression }) in self.rules.iter().enumerate() {
            let names = input.names(columns, &format!("rules[{at}].columns"))?;
            let chosen = || input.columns.iter().filter(|column| names.is_empty() || names.contains(&column.name));
            let present = |joint| {
                chosen().map(|it| format!("{} IS NOT NULL", dialect.name(&it.name))).collect::<Vec<_>>().join(joint)
            };
            let changed = |function: &str, computed: Option<&str>| {
                rows.with(chosen().map(|column| {
                    let other = computed.map_or_else(|| dialect.literal(value, column), |sql| format!("({sql})"));
                    Item::new(format!("{function}({}, {other})", dialect.name(&column.name)), &column.name)
                }))
            };
            rows = match action {
                Action::Replace => changed("COALESCE", None),
                Action::Nullify => changed("NULLIF", None),
                Action::Compute => changed(
                    "COALESCE",
                    Some(&planner.sql(
                        &expression.0,
                        Use::Value,
                        &input.columns,
                        &format!("rules[{at}].expression"),
                    )?),
                ),
                Action::DropAny => rows.filter(present(" AND ")),
                Action::DropAll => rows.filter(present(" OR ")),
            };
        }
        Ok(rows.into())
    }
}
