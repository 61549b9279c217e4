//! What each dialect makes of an expression. An error is a sentence that names the field at fault.

use millrace_protocol::CronDialect;

use super::field::{Field, HOUR, MINUTE, MONTH, MONTH_DAY, QUARTZ_WEEK_DAY, STANDARD_WEEK_DAY, YEAR, number_within};
use super::{Cron, MonthDay, MonthDays, Values, WeekDays};

const FIELDS: &str = "minute, hour, day of month, month and day of week";
const NICKNAMES: [(&str, &str); 7] = [
    ("@hourly", "0 * * * *"),
    ("@daily", "0 0 * * *"),
    ("@midnight", "0 0 * * *"),
    ("@weekly", "0 0 * * 0"),
    ("@monthly", "0 0 1 * *"),
    ("@yearly", "0 0 1 1 *"),
    ("@annually", "0 0 1 1 *"),
];

impl Cron {
    pub fn parse(text: &str, dialect: CronDialect) -> Result<Self, String> {
        match dialect {
            CronDialect::Standard => standard(text.trim()),
            CronDialect::ControlHub => control_hub(text),
        }
    }
}

fn standard(text: &str) -> Result<Cron, String> {
    if text.starts_with('@') {
        let meaning = NICKNAMES.iter().find(|(name, _)| name.eq_ignore_ascii_case(text));
        let unknown = || format!("“{text}” is not one of {}.", NICKNAMES.map(|(name, _)| name).join(", "));
        return standard(meaning.ok_or_else(unknown)?.1);
    }
    let fields: Vec<_> = text.split_whitespace().collect();
    let [minute, hour, month_day, month, week_day] = fields[..] else {
        return Err(format!("Standard cron has 5 fields: {FIELDS}. This has {}.", fields.len()));
    };
    let list = |field: Field, text: &str| field.list(text, false);
    let days = |field: Field, text: &str| {
        let is_quartz = text.contains(['?', '#', 'L']) || text.ends_with('W');
        list(field, text)
            .map_err(|fault| if is_quartz { "? L W and # need Control Hub’s dialect".to_owned() } else { fault })
    };
    Ok(Cron {
        minutes: MINUTE.read(minute, list)?,
        hours: HOUR.read(hour, list)?,
        month_days: MonthDays::Listed(MONTH_DAY.read(month_day, days)?),
        months: MONTH.read(month, list)?,
        week_days: listed(STANDARD_WEEK_DAY, STANDARD_WEEK_DAY.read(week_day, days)?),
        years: YEAR.read("*", list)?,
        // As in crontab(5), where `*/2` counts as a star.
        either_day: !month_day.starts_with('*') && !week_day.starts_with('*'),
    })
}

fn control_hub(text: &str) -> Result<Cron, String> {
    let fields: Vec<_> = text.split_whitespace().collect();
    let ([minute, hour, month_day, month, week_day], year) = match fields.split_first_chunk() {
        Some((five, [])) => (*five, "*"),
        Some((_, ["?"])) | Some(([_, _, _, "?", _], [_])) => {
            return Err(format!(
                "This seems to begin with seconds, so leave out its first field. The others are {FIELDS}."
            ));
        }
        Some((five, [year])) => (*five, *year),
        _ => {
            let count = fields.len();
            return Err(format!(
                "Control Hub’s cron has 5 or 6 fields, and none for seconds: {FIELDS}, then perhaps a year. \
                 This has {count}."
            ));
        }
    };
    let list = |field: Field, text: &str| field.list(text, true);
    let cron = Cron {
        minutes: MINUTE.read(minute, list)?,
        hours: HOUR.read(hour, list)?,
        month_days: MONTH_DAY.read(month_day, month_days)?,
        months: MONTH.read(month, list)?,
        week_days: QUARTZ_WEEK_DAY.read(week_day, week_days)?,
        years: YEAR.read(year, |field, text| field.list(text, false))?,
        either_day: false,
    };
    if [month_day, week_day].iter().all(|days| !matches!(*days, "*" | "?")) {
        return Err("The day-of-month and day-of-week fields cannot both name days. Put ? in one.".to_owned());
    }
    Ok(cron)
}

fn month_days(field: Field, text: &str) -> Result<MonthDays, String> {
    if !text.contains(['L', 'W']) {
        return field.list(if text == "?" { "*" } else { text }, true).map(MonthDays::Listed);
    }
    if text.contains([',', '/']) {
        return Err("L and W name one day, and cannot be in a list or have a step".to_owned());
    }
    let bare = text.strip_suffix('W').unwrap_or(text);
    let day = match bare.strip_prefix("L-") {
        Some(days) => MonthDay::BeforeLast(number_within("number after L-", days, 0, 30)?),
        None if bare == "L" => MonthDay::BeforeLast(0),
        None => MonthDay::Number(field.value(bare)?),
    };
    Ok(if bare == text { MonthDays::Single(day) } else { MonthDays::WeekdayNearest(day) })
}

fn week_days(field: Field, text: &str) -> Result<WeekDays, String> {
    let day = |text| field.value(text).map(|day| day - field.first);
    match text {
        "?" => week_days(field, "*"),
        "L" => week_days(field, "SAT"),
        _ if text.contains(['L', '#']) && text.contains([',', '-', '/']) => {
            Err("L and # name one day, and cannot be in a list or a range".to_owned())
        }
        _ => Ok(match (text.split_once('#'), text.strip_suffix('L')) {
            (Some((name, nth)), _) => {
                WeekDays::Nth { day: day(name)?, nth: number_within("number after #", nth, 1, 5)? }
            }
            (None, Some(name)) => WeekDays::Last(day(name)?),
            (None, None) => listed(field, field.list(text, true)?),
        }),
    }
}

/// From the dialect's numbers to ours.
fn listed(field: Field, days: Values) -> WeekDays {
    WeekDays::Listed((0..7).filter(|own| days.iter().any(|day| (day - field.first) % 7 == *own)).collect())
}
