//! Which tables are read, and by which columns.

use millrace_record::java::Regex;
use millrace_stage::form::{Kind, Setting};
use millrace_stage::streamsets::{Translation, as_text};
use millrace_stage::{Context, Form, Json, SettingError, json};

use crate::sql::check_fragment;
use crate::write::CHECKPOINTS;
use crate::{Dialect, Listed};

#[derive(Form)]
pub struct TableChoice {
    /// A pattern like that for the table. In MySQL it is the database. Blank is wherever a query would look.
    schema: String,
    /// A pattern as for LIKE, in either case: `%` stands for any text and `_` for any letter, unless after a backslash.
    #[setting(required, default = "%")]
    table: String,
    /// A regular expression for the whole names of tables to leave out.
    #[setting(advanced)]
    except_tables: Option<Exclusion>,
    /// A regular expression for the whole names of schemas to leave out.
    #[setting(advanced)]
    except_schemas: Option<Exclusion>,
    /// Columns whose values rise as rows are added or changed. Blank is the primary key.
    pub offset_columns: Vec<String>,
    /// As `COLUMN=VALUE` for each offset column, to read only the rows after those. A time can be in epoch
    /// milliseconds.
    #[setting(advanced)]
    pub initial_offsets: Vec<String>,
    /// How far behind the newest row another may still be committed, by the first offset column: in seconds for a
    /// time, and as a difference for a number.
    #[setting(label = "Look-back", default = 0)]
    pub look_back: u64,
    /// Whether views match too.
    #[setting(advanced)]
    include_views: bool,
    /// Reads a table that has no primary key or offset columns once, as a whole. If that is interrupted, it starts
    /// again.
    #[setting(label = "Read tables without a key")]
    pub read_keyless: bool,
    /// SQL that a row must satisfy, as after WHERE.
    #[setting(advanced, example = "status <> 'draft'")]
    pub condition: String,
}

struct Exclusion(Regex);

impl TableChoice {
    pub fn check(&self, dialect: Dialect) -> Result<(), SettingError> {
        if let Some(at) = self.initial_offsets.iter().position(|offset| !offset.contains('=')) {
            return Err(SettingError::new(format!("initial_offsets[{at}]"), "Write it as COLUMN=VALUE."));
        }
        check_fragment(&self.condition, dialect).map_err(|reason| SettingError::new("condition", reason))
    }

    pub fn matches(&self, listed: &Listed) -> bool {
        let is_excluded = |exclusion: &Option<Exclusion>, name| exclusion.as_ref().is_some_and(|it| it.covers(name));
        // SQLite has no schemas.
        let is_in_schema = match self.schema.as_str() {
            "" => listed.is_at_hand,
            pattern => listed.schema.is_empty() || is_like(&listed.schema, pattern),
        };
        is_in_schema
            && is_like(&listed.name, &self.table)
            && (!listed.is_view || self.include_views)
            && (listed.name != CHECKPOINTS || !self.table.contains('%'))
            && !is_excluded(&self.except_tables, &listed.name)
            && !is_excluded(&self.except_schemas, &listed.schema)
    }

    /// A row with a list of names becomes a row for each.
    pub fn translate(from: &mut Translation) {
        let mut rows = Vec::new();
        for original in from.get("tableConfigs").and_then(Json::as_array).cloned().unwrap_or_default() {
            let mut row =
                Translation::new(from.version(), original.as_object().cloned().unwrap_or_default(), Vec::new());
            let names = Self::translate_row(&mut row);
            let row = row.finish();
            for lack in &row.unsupported {
                let report = if lack.harmless { Translation::harmless } else { Translation::unsupported };
                report(from, &lack.feature, "tableConfigs");
            }
            for name in names {
                let mut settings = row.settings.clone();
                settings.insert("table".to_owned(), name.into());
                rows.push(json!(settings));
            }
        }
        from.set("tables", rows);
    }

    fn translate_row(row: &mut Translation) -> Vec<String> {
        let items = |row: &Translation, name: &str| row.get(name).and_then(Json::as_array).cloned().unwrap_or_default();
        let texts = |row: &Translation, name: &str| -> Vec<_> {
            items(row, name).iter().filter_map(as_text).filter(|text| !text.is_empty()).collect()
        };
        row.text("schema", "schema", "");
        row.text("except_tables", "tableExclusionPattern", "");
        row.text("except_schemas", "schemaExclusionPattern", "");
        row.flag("read_keyless", "enableNonIncremental", false);
        let columns =
            if row.get_flag("overrideDefaultOffsetColumns", false) { texts(row, "offsetColumns") } else { Vec::new() };
        let pair = |pair: &Json| {
            Some(format!("{}={}", as_text(&pair["key"]).filter(|it| !it.is_empty())?, as_text(&pair["value"])?))
        };
        row.set(
            "initial_offsets",
            items(row, "offsetColumnToInitialOffsetValue").iter().filter_map(pair).collect::<Vec<_>>(),
        );
        let condition =
            columns.iter().enumerate().fold(row.get_text("extraOffsetColumnConditions", ""), |sql, (at, name)| {
                sql.replace(&format!("${{offset:column({at})}}"), name)
            });
        if condition.contains("offset:column") {
            row.unsupported("offset:column for a primary key, in a table's conditions", []);
        }
        if condition.contains("time:now") {
            row.unsupported("The present time as an expression in a table's conditions", []);
        }
        row.set("condition", condition);
        row.set("offset_columns", columns);
        if row.get_text("partitioningMode", "DISABLED") != "DISABLED" {
            row.harmless("Reading a table in partitions", []);
        }
        match row.get_flag("isTablePatternListProvided", false) {
            true => texts(row, "tablePatternList"),
            false => vec![row.get_text("tablePattern", "%")],
        }
    }
}

impl Exclusion {
    fn covers(&self, name: &str) -> bool {
        self.0.matches(name).unwrap_or(false)
    }
}

impl Setting for Exclusion {
    fn kind() -> Kind {
        Kind::Text
    }

    fn read(value: &Json, kind: &Kind, context: &Context) -> Result<Self, SettingError> {
        Regex::compile(&String::read(value, kind, context)?).map(Self).map_err(|error| SettingError::new("", error))
    }
}

/// The pattern that matches no other name.
pub fn pattern_for(name: &str) -> String {
    name.replace('\\', "\\\\").replace('%', "\\%").replace('_', "\\_")
}

fn is_like(name: &str, pattern: &str) -> bool {
    let name: Vec<_> = name.to_lowercase().chars().collect();
    // Which beginnings of the name the pattern has matched so far, by their lengths.
    let mut matched: Vec<_> = (0..=name.len()).map(|length| length == 0).collect();
    let pattern = pattern.to_lowercase();
    let mut letters = pattern.chars();
    while let Some(letter) = letters.next() {
        if letter == '%' {
            let shortest = matched.iter().position(|is_matched| *is_matched).unwrap_or(matched.len());
            matched[shortest..].fill(true);
            continue;
        }
        let wanted =
            if letter == '\\' { letters.next().or(Some(letter)) } else { Some(letter).filter(|it| *it != '_') };
        for (at, letter) in name.iter().enumerate().rev() {
            matched[at + 1] = matched[at] && wanted.is_none_or(|wanted| wanted == *letter);
        }
        matched[0] = false;
    }
    matched[name.len()]
}
