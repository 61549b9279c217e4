//! Looking records' addresses up.

use std::net::{IpAddr, Ipv4Addr};
use std::sync::{Arc, OnceLock};

use maxminddb::MaxMindDbError;
use millrace_record::{FieldPath, Record, RecordError, Value};
use millrace_stage::{Checkpointed, Context, Output, SettingError, StageError, StatefulProcessor};

use super::database::Database;
use super::fact::Place;
use super::{GeoIp, IfUnknown};
use crate::text;

pub struct Locator {
    settings: GeoIp,
    context: Context,
    atlas: OnceLock<Atlas>,
}

struct Atlas {
    /// Those that must know an address, whichever of them is asked about it.
    witnesses: Vec<Arc<Database>>,
    /// One for each lookup.
    sources: Vec<(Arc<Database>, Place)>,
}

impl Checkpointed for Locator {
    fn check(&self) -> Result<(), SettingError> {
        self.atlas().map(drop)
    }
}

impl StatefulProcessor for Locator {
    fn process(&mut self, records: Vec<Record>, output: &mut Output) -> Result<(), StageError> {
        let atlas = self.atlas()?;
        let damaged =
            |error| StageError::new("GEOIP_01", "A Geo IP database is damaged. Replace it.").with_detail(error);
        for mut record in records {
            match self.locate(atlas, &mut record).map_err(damaged)? {
                Ok(()) => output.emit(record),
                Err(error) => output.reject(record, error),
            }
        }
        Ok(())
    }
}

impl Locator {
    pub fn new(settings: GeoIp, context: &Context) -> Self {
        Self { settings, context: context.clone(), atlas: OnceLock::new() }
    }

    fn atlas(&self) -> Result<&Atlas, SettingError> {
        if let Some(atlas) = self.atlas.get() {
            return Ok(atlas);
        }
        let (mut databases, mut sources) = (Vec::new(), Vec::new());
        for (at, name) in self.settings.databases.iter().enumerate() {
            let field = format!("databases[{at}]");
            databases.push(Database::open(&self.context.locate(&field, name)?, &field, name)?);
        }
        for (at, lookup) in self.settings.lookups.iter().enumerate() {
            let place = lookup.fact.place();
            let Some(best) = place.kinds.iter().find_map(|kind| databases.iter().rfind(|it| it.kind == *kind)) else {
                let kinds: Vec<_> = place.kinds.iter().map(|kind| kind.name()).collect();
                let message = format!("This takes a database of the type {}. Add one.", kinds.join(" or "));
                return Err(SettingError::new(format!("lookups[{at}].fact"), message).with_code("GEOIP_12"));
            };
            sources.push((best.clone(), place));
        }
        let witnesses = if self.settings.must_be_in_all { databases } else { Vec::new() };
        Ok(self.atlas.get_or_init(|| Atlas { witnesses, sources }))
    }

    fn locate(&self, atlas: &Atlas, record: &mut Record) -> Result<Result<(), RecordError>, MaxMindDbError> {
        for (lookup, (database, place)) in self.settings.lookups.iter().zip(&atlas.sources) {
            let address = match address_in(record, &lookup.address) {
                Ok(address) => address,
                Err(error) => return Ok(Err(error)),
            };
            let mut found = database.find(address, place)?;
            for witness in &atlas.witnesses {
                if !witness.knows(address)? {
                    found = None;
                }
            }
            let value = match (found, self.settings.if_unknown) {
                (Some(value), _) => value,
                (None, IfUnknown::Nulls) => Value::Null(place.value_type),
                (None, IfUnknown::Ignore) => continue,
                (None, IfUnknown::Error) => {
                    let message = format!("The address {address}, in {}, is not in the database.", lookup.address);
                    return Ok(Err(RecordError::new("GEOIP_02", message)));
                }
            };
            if let Err(error) = record.put(&lookup.field, value) {
                return Ok(Err(RecordError::new("GEOIP_03", format!("{error}."))));
            }
        }
        Ok(Ok(()))
    }
}

fn address_in(record: &Record, path: &FieldPath) -> Result<IpAddr, RecordError> {
    let value = record.get(path).ok_or_else(|| RecordError::new("GEOIP_11", format!("There is no field {path}.")))?;
    let address = match value {
        Value::Null(_) => return Err(RecordError::new("GEOIP_13", format!("The address in {path} is null."))),
        Value::String(text) => text.trim().parse().ok().or_else(|| numbered(text.trim().parse().ok()?)),
        other => other.as_whole().and_then(numbered),
    };
    address.map(|address| address.to_canonical()).ok_or_else(|| {
        let shown = text::of_scalar(value, None).map_or_else(|| text::kind_of(value), |text| format!("'{text}'"));
        RecordError::new("GEOIP_06", format!("{path} is {shown}, which is not an IP address."))
    })
}

/// Java has no unsigned numbers, so the upper half of the addresses may come as negative ones.
fn numbered(number: i64) -> Option<IpAddr> {
    let bits = u32::try_from(number).or_else(|_| i32::try_from(number).map(i32::cast_unsigned)).ok()?;
    Some(Ipv4Addr::from_bits(bits).into())
}
