//! Which tables are read.

use millrace_stage::SettingError;

use crate::pattern::Pattern;
use crate::table::TableName;

pub struct Selection {
    include: Vec<[Pattern; 2]>,
    ignore: Vec<[Pattern; 2]>,
}

impl Selection {
    pub fn new(include: &str, ignore: &str) -> Result<Self, SettingError> {
        Ok(Self {
            include: patterns("include", include, "MYSQL_008")?,
            ignore: patterns("ignore", ignore, "MYSQL_007")?,
        })
    }

    /// Case makes no difference.
    pub fn includes(&self, name: &TableName) -> bool {
        let (database, table) = (name.schema.to_lowercase(), name.table.to_lowercase());
        let matches =
            |[of_database, of_table]: &[Pattern; 2]| of_database.matches(&database) && of_table.matches(&table);
        (self.include.is_empty() || self.include.iter().any(matches)) && !self.ignore.iter().any(matches)
    }
}

fn patterns(field: &str, list: &str, code: &'static str) -> Result<Vec<[Pattern; 2]>, SettingError> {
    let part = |text: &str| Pattern::like(field, &text.trim().to_lowercase().replace('\\', "\\\\").replace('_', "\\_"));
    let pair =
        |item: &str| match item.split_once('.').filter(|(database, table)| !database.is_empty() && !table.is_empty()) {
            Some((database, table)) => Ok([part(database)?, part(table)?]),
            None => Err(SettingError::new(field, format!("Write {item} as DATABASE.TABLE.")).with_code(code)),
        };
    list.split(',').map(str::trim).filter(|item| !item.is_empty()).map(pair).collect()
}
