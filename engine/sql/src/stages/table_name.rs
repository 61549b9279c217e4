//! The name of a table or a view.

use millrace_stage::Form;
use millrace_stage::ends::{Given, Place};
use millrace_stage::streamsets::Translation;

use crate::dialect::{Dialect, unquoted};
use crate::fault::{Fault, Result};
use crate::settings::namespace;

#[derive(Form)]
pub struct TableName {
    /// Its name alone. A plain word is folded as SQL would fold it, unless it is in double quotes.
    #[setting(required, example = "orders")]
    table: String,
    /// Blank is the pipeline's, or the session's.
    #[setting(example = "sales")]
    schema: String,
    /// In Spark, the catalog. It needs a schema beside it.
    #[setting(advanced)]
    database: String,
}

impl TableName {
    pub fn stored(&self, dialect: Dialect) -> String {
        dialect.stored_name(self.table.trim())
    }

    pub fn sql(&self, dialect: Dialect) -> Result<String> {
        if !self.database.trim().is_empty() && self.schema.trim().is_empty() {
            return Err(Fault::at("schema", "Name the schema too, or leave the database blank."));
        }
        if self.table.contains('.') && unquoted(self.table.trim()).is_none() {
            return Err(Fault::at(
                "table",
                "Give the schema in its own setting. If the dot is part of the name, put that in double quotes.",
            ));
        }
        Ok(self.sibling(&dialect.name(&self.stored(dialect)), dialect))
    }

    /// The table of this quoted name in the same schema.
    pub fn sibling(&self, quoted: &str, dialect: Dialect) -> String {
        let parts = [self.database.trim(), self.schema.trim()].into_iter().filter(|part| !part.is_empty());
        parts.map(|part| dialect.name(&dialect.stored_name(part)) + ".").chain([quoted.to_owned()]).collect()
    }

    pub fn translate(from: &mut Translation) {
        from.text("table", "conf.table", "");
        if from.get_flag("conf.specifyDatabase", false) {
            from.text("database", "conf.database", "");
            from.text("schema", "conf.schemaWithDb", "");
        } else if from.get_flag("conf.specifySchema", false) {
            from.text("schema", "conf.schema", "");
        }
    }

    pub fn place(given: &Given) -> Place {
        namespace(given).table(&["database", "schema", "table"].map(|name| given.text(name)))
    }
}
