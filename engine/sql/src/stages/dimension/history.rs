//! Type 2: each key's current row and its changes make a chain, whose links are numbered and closed by the next.

use millrace_stage::streamsets::Translation;
use millrace_stage::{Form, Json};

use super::{PLACE, Sides};
use crate::dialect::{Column, Dialect, Type};
use crate::fault::{Fault, Result};
use crate::plan::{Item, JoinKind, Layout, RIGHT, Relation, SortKey, matching, of_side};
use crate::stream::Stream;
use crate::text::ColumnName;

const TIME: &str = "millrace_time";
const AGE: &str = "millrace_age";
const IS_OPEN: &str = "millrace_is_open";
const IS_REPEAT: &str = "millrace_is_repeat";
const NEW_VERSIONS: &str = "millrace_new_versions";
const NEXT_TIME: &str = "millrace_next_time";
const HAS_NEXT: &str = "millrace_has_next";

#[derive(Form)]
pub struct Tracking {
    /// It counts a key's versions from 1. Name at least this, the active flag or the start.
    #[setting(example = "version")]
    version_column: ColumnName,
    /// It marks a key's current version.
    #[setting(example = "is_current")]
    active_column: ColumnName,
    /// What the mark is. In a column of numbers, `true` is 1.
    #[setting(default = "true", required, advanced)]
    active_value: String,
    /// What the other versions have.
    #[setting(default = "false", required, advanced)]
    inactive_value: String,
    /// When a version began.
    #[setting(example = "valid_from")]
    start_column: ColumnName,
    /// When the next one did. It is null in the current version.
    #[setting(example = "valid_to")]
    end_column: ColumnName,
    /// The column of the changes that says when each took effect. One from before the current version began is passed
    /// over, as when a batch is repeated. Blank is the time of the run.
    #[setting(example = "changed_at")]
    effective_column: ColumnName,
}

pub struct Tracked<'a> {
    settings: &'a Tracking,
    version: Option<&'a Column>,
    active: Option<&'a Column>,
    start: Option<&'a Column>,
    end: Option<&'a Column>,
    pub effective: Option<&'a Column>,
}

impl Tracking {
    pub fn translate(from: &mut Translation) {
        let of_snowflake = [
            ("useVersionField", "version_column", "versionField"),
            ("useActiveField", "active_column", "activeField"),
            ("useTimestampField", "start_column", "startTimeField"),
            ("useTimestampField", "end_column", "endTimeField"),
            ("specifyTimeCalc", "effective_column", "calculatedTimeField"),
        ];
        for (switch, ours, theirs) in of_snowflake {
            if from.get_flag(switch, false) {
                from.text(ours, theirs, "");
            }
        }
        for row in from.get("managedColumnConfigs").and_then(Json::as_array).cloned().unwrap_or_default() {
            let kinds = [
                ("VERSION", "version_column"),
                ("ACTIVE", "active_column"),
                ("START", "start_column"),
                ("END", "end_column"),
            ];
            match kinds.iter().find(|(word, _)| row["managedColumnType"].as_str().is_some_and(|it| it.contains(word))) {
                Some((_, ours)) => from.set(ours, row["managedColumnName"].clone()),
                None => from.unsupported("An unknown kind of tracking column", "managedColumnConfigs"),
            }
        }
        if from.get_text("timestampBasis", "CALCULATE_NOW") != "CALCULATE_NOW"
            || from.get_text("activeFlagType", "BOOLEAN") != "BOOLEAN"
        {
            from.unsupported("A dimension's own time basis or type of flag", ["timestampBasis", "activeFlagType"]);
        }
    }

    pub fn find<'a>(&'a self, dimension: &'a Stream, changes: &'a Stream) -> Result<Tracked<'a>> {
        let find = |stream: &'a Stream, name: &ColumnName, field| {
            (!name.0.is_empty()).then(|| stream.column(name, field)).transpose()
        };
        Ok(Tracked {
            settings: self,
            version: find(dimension, &self.version_column, "version_column")?,
            active: find(dimension, &self.active_column, "active_column")?,
            start: find(dimension, &self.start_column, "start_column")?,
            end: find(dimension, &self.end_column, "end_column")?,
            effective: find(changes, &self.effective_column, "effective_column")?,
        })
    }
}

impl Tracked<'_> {
    pub fn has(&self, column: &Column) -> bool {
        [self.version, self.active, self.start, self.end].contains(&Some(column))
    }

    pub fn time_of_change(&self, dialect: Dialect) -> Item {
        let (now, timestamp) =
            (dialect.cast("CURRENT_TIMESTAMP", Type::Timestamp.sql(dialect)), Type::Timestamp.sql(dialect));
        let told = self
            .effective
            .map(|column| format!("COALESCE({}, {now})", dialect.cast(&dialect.name(&column.name), timestamp)));
        Item::new(told.unwrap_or(now), TIME)
    }

    pub(super) fn versioned(&self, sides: &Sides) -> Result<Relation> {
        let (dimension, dialect) = (&sides.dimension.relation, sides.changes.dialect);
        let name = |name: &str| dialect.name(name);
        let aged = self.aged(dimension, &sides.keys)?;
        let chain = self.chain(&aged.filter(format!("{} = 1", name(AGE))), sides);
        let over = format!("OVER ({}", chain.window(&sides.keys, &[SortKey::rising(PLACE)]));
        let is_same =
            sides.values.iter().map(|it| format!(" AND ({0} IS NOT DISTINCT FROM LAG({0}) {over}))", name(it)));
        let is_repeat = format!("COALESCE(LAG({}) {over}){}, FALSE)", name(IS_OPEN), is_same.collect::<String>());
        let links = chain.with([Item::new(is_repeat, IS_REPEAT)]).filter(format!("NOT {}", name(IS_REPEAT))).with([
            Item::new(
                format!("SUM(CASE WHEN {} > 0 THEN 1 ELSE 0 END) {over} ROWS UNBOUNDED PRECEDING)", name(PLACE)),
                NEW_VERSIONS,
            ),
            Item::new(format!("LEAD({}) {over}) IS NOT NULL", name(PLACE)), HAS_NEXT),
            Item::new(format!("LEAD({}) {over})", name(TIME)), NEXT_TIME),
        ]);
        let (is_new, closes) = (format!("{} > 0", name(PLACE)), format!("{} AND {}", name(HAS_NEXT), name(IS_OPEN)));
        let touched = if sides.is_whole { links } else { links.filter(format!("{is_new} OR {closes}")) };
        let rows = touched.with(self.tracking_items(&is_new, &closes, dialect)).only(&dimension.names);
        if sides.is_whole {
            return Ok(Relation::combine(
                vec![aged.filter(format!("{} > 1", name(AGE))).only(&dimension.names), rows],
                "UNION ALL",
            ));
        }
        let identity =
            self.version.or(self.start).map(|column| [&sides.keys[..], std::slice::from_ref(&column.name)].concat());
        Ok(rows.laid_out(Layout { identity: identity.unwrap_or_default(), ..Layout::default() }))
    }

    /// The dimension, with whether each row is open, and its age among those of its key: 1 for the latest.
    fn aged(&self, dimension: &Relation, keys: &[String]) -> Result<Relation> {
        if self.version.or(self.active).or(self.start).is_none() {
            return Err(Fault::at(
                "version_column",
                "Type 2 needs a version, an active flag or a start, to find the current row.",
            ));
        }
        let dialect = dimension.dialect;
        let is_open = match (self.active, self.end) {
            (Some(flag), _) => format!(
                "COALESCE({} = {}, FALSE)",
                dialect.name(&flag.name),
                dialect.literal(&self.settings.active_value, flag)
            ),
            // Some dimensions end their current rows in the year 9999.
            (None, Some(end)) => {
                format!("COALESCE({} > CURRENT_DATE + 1, TRUE)", dialect.cast(&dialect.name(&end.name), "DATE"))
            }
            (None, None) => "TRUE".to_owned(),
        };
        let latest_first =
            [self.version, self.start].into_iter().flatten().map(|column| SortKey::falling(&column.name));
        let order: Vec<_> = [SortKey::falling(IS_OPEN)].into_iter().chain(latest_first).collect();
        let opened = dimension.with([Item::new(is_open, IS_OPEN)]);
        Ok(opened.with([Item::new(format!("ROW_NUMBER() OVER ({})", opened.window(keys, &order)), AGE)]))
    }

    /// Each key's current row in place 0, and then the rows that its changes make.
    fn chain(&self, current: &Relation, sides: &Sides) -> Relation {
        let (dialect, columns) = (current.dialect, &sides.dimension.columns);
        let changes = match (self.version, self.start) {
            // Nothing would tell apart two versions that begin at once.
            (None, Some(_)) => sides.changes.first_of_each(&[&sides.keys[..], &[TIME.to_owned()]].concat(), &[], true),
            _ => sides.changes.clone(),
        };
        let changes = changes.numbered(PLACE, &sides.keys, &[SortKey::rising(TIME)], false);
        let own = |place: String, time: String, is_open: String| {
            [Item::new(place, PLACE), Item::new(time, TIME), Item::new(is_open, IS_OPEN)]
        };
        let of_change = own(
            dialect.cast(&of_side(RIGHT, PLACE, dialect), "BIGINT"),
            of_side(RIGHT, TIME, dialect),
            "TRUE".to_owned(),
        );
        let items =
            columns.iter().map(|column| Item::new(sides.changed(column, dialect), &column.name)).chain(of_change);
        let made = current.join(&changes, JoinKind::Right, matching(&sides.keys, dialect), items.collect());
        let is_late = self.effective.and(self.start).map(|start| {
            format!(
                "{} < {}",
                dialect.name(TIME),
                dialect.cast(&dialect.name(&start.name), Type::Timestamp.sql(dialect))
            )
        });
        let made = is_late.map_or(made.clone(), |is_late| made.filter(format!("NOT COALESCE({is_late}, FALSE)")));
        let of_current =
            own(dialect.cast("0", "BIGINT"), dialect.cast("NULL", Type::Timestamp.sql(dialect)), dialect.name(IS_OPEN));
        let first = current.select(sides.dimension.relation.items().into_iter().chain(of_current).collect());
        Relation::combine(vec![first, made], "UNION ALL")
    }

    fn tracking_items(&self, is_new: &str, closes: &str, dialect: Dialect) -> Vec<Item> {
        let item = |column: &Column, cases: &[(&str, String)]| {
            let cases: String = cases
                .iter()
                .map(|(when, then)| format!("WHEN {when} THEN {} ", dialect.cast(then, &column.sql_type)))
                .collect();
            Item::new(format!("CASE {cases}ELSE {} END", dialect.name(&column.name)), &column.name)
        };
        let Tracking { active_value, inactive_value, .. } = self.settings;
        let next_version = |it: &Column| {
            format!("COALESCE({}, 0) + {}", dialect.cast(&dialect.name(&it.name), "BIGINT"), dialect.name(NEW_VERSIONS))
        };
        let items = [
            self.version.map(|it| item(it, &[(is_new, next_version(it))])),
            self.active.map(|it| {
                item(it, &[(closes, dialect.literal(inactive_value, it)), (is_new, dialect.literal(active_value, it))])
            }),
            self.start.map(|it| item(it, &[(is_new, dialect.name(TIME))])),
            self.end.map(|it| item(it, &[(closes, dialect.name(NEXT_TIME)), (is_new, "NULL".to_owned())])),
        ];
        items.into_iter().flatten().collect()
    }
}
