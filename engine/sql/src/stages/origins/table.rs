//! The Table origin.

use millrace_model::Stage;
use millrace_stage::ends::{End, Given};
use millrace_stage::streamsets::Translation;
use millrace_stage::{About, Form, Role};

use super::offset::Incremental;
use crate::dialect::Dialect;
use crate::fault::Result;
use crate::plan::Relation;
use crate::planner::Planner;
use crate::stage::{Planned, SqlStage, about};
use crate::stages::table_name::TableName;
use crate::stream::Stream;
use crate::text::{ColumnName, Sql, Use};

/// Reads a table or a view.
///
/// With an offset column, each batch reads only the rows that are new.
#[derive(Form)]
pub struct TableOrigin {
    #[setting(flatten, tab = "Table")]
    name: TableName,
    /// Blank is all of them.
    columns: Vec<ColumnName>,
    /// A condition that picks the rows of a preview, such as those that will meet in a join. A run ignores it.
    #[setting(advanced, example = "order_id IN (1, 2)")]
    preview_condition: Sql,
    #[setting(flatten)]
    incremental: Incremental,
}

impl SqlStage for TableOrigin {
    const ABOUT: About = about(
        "table_origin",
        "Table",
        Role::Origin,
        icondata_lu::LuTable,
        &["com_streamsets_transformer_snowpark_origin_snowflake_table_TableDOrigin"],
    );
    const BLAMED: &'static str = "table";

    fn translate(from: &mut Translation) {
        TableName::translate(from);
        from.list("columns", "conf.fieldsToSelect");
        from.text("preview_condition", "conf.previewPredicate", "");
    }

    fn plan(&self, _: &[Stream], planner: &mut Planner) -> Result<Planned> {
        let name = self.name.sql(planner.dialect)?;
        let rows = self.incremental.read(Relation::table(planner.dialect, name.clone()), &name, planner)?;
        let is_narrowed = planner.context.is_preview && !self.preview_condition.0.is_blank();
        if self.columns.is_empty() && !is_narrowed {
            return Ok(rows.into());
        }
        let mut all = planner.describe(rows)?;
        if is_narrowed {
            let condition =
                planner.sql(&self.preview_condition.0, Use::Condition, &all.columns, "preview_condition")?;
            all = planner.describe(all.relation.filter(condition)).map_err(|fault| fault.or_at("preview_condition"))?;
        }
        Ok(if self.columns.is_empty() {
            all.relation
        } else {
            all.relation.only(&all.names(&self.columns, "columns")?)
        }
        .into())
    }

    fn ends(given: &Given) -> Vec<End> {
        vec![TableName::place(given).read()]
    }
}

/// `item` ends with a table's name, which its schema and its database may precede.
pub fn table_reader(item: &[String]) -> Stage {
    // A name may hold what would start an expression.
    let names = item.iter().rev().map(|name| Dialect::Postgres.name(name).replace("${", "${'$'}{").into());
    let settings = ["table", "schema", "database"].map(str::to_owned).into_iter().zip(names).collect();
    Stage { settings, ..Stage::new("table", TableOrigin::ABOUT.stage_type) }
}
