//! A MaxMind database, held in memory once however many stages use it.

use std::net::IpAddr;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::time::SystemTime;

use maxminddb::{LookupResult, MaxMindDbError, Reader};
use millrace_record::{Type, Value};
use millrace_stage::{Json, SettingError};

use super::fact::Place;

const MAX_BYTES: u64 = 1 << 30;

/// A file as it was when it was read.
type Edition = (PathBuf, u64, Option<SystemTime>);

static IN_USE: Mutex<Vec<(Edition, Weak<Database>)>> = Mutex::new(Vec::new());

pub struct Database {
    pub kind: Kind,
    reader: Reader<Vec<u8>>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Kind {
    City,
    Country,
    Anonymous,
    Domain,
    ConnectionType,
    Isp,
    Asn,
}

impl Kind {
    const ALL: [Self; 7] =
        [Self::City, Self::Country, Self::Anonymous, Self::Domain, Self::ConnectionType, Self::Isp, Self::Asn];

    /// As a part of a database's own name for its type, such as `GeoLite2-City`.
    pub fn name(self) -> &'static str {
        match self {
            Self::City => "City",
            Self::Country => "Country",
            Self::Anonymous => "Anonymous",
            Self::Domain => "Domain",
            Self::ConnectionType => "Connection-Type",
            Self::Isp => "ISP",
            Self::Asn => "ASN",
        }
    }

    fn of(database_type: &str) -> Option<Self> {
        let named = Self::ALL.into_iter().find(|kind| database_type.contains(kind.name()));
        if database_type.contains("Enterprise") { Some(Self::City) } else { named }
    }
}

impl Database {
    /// `field` and `name` are the setting that led to the path.
    pub fn open(path: &Path, field: &str, name: &str) -> Result<Arc<Self>, SettingError> {
        let fault = |code, words: &str| SettingError::new(field, format!("{name} {words}")).with_code(code);
        let absent = || fault("GEOIP_00", "is no file on this engine. Upload it as an external library of geoip.");
        let file = path.metadata().ok().filter(|file| file.is_file()).ok_or_else(absent)?;
        if file.len() > MAX_BYTES {
            return Err(fault("GEOIP_01", "is larger than 1 GB, which is the limit."));
        }
        let edition = (path.to_owned(), file.len(), file.modified().ok());
        let mut in_use = IN_USE.lock().unwrap_or_else(PoisonError::into_inner);
        in_use.retain(|(_, database)| database.strong_count() > 0);
        if let Some(shared) = in_use.iter().filter(|(other, _)| *other == edition).find_map(|(_, it)| it.upgrade()) {
            return Ok(shared);
        }
        let reader = Reader::open_readfile(path)
            .map_err(|error| fault("GEOIP_01", &format!("cannot be read as a MaxMind database: {error}.")))?;
        let named = &reader.metadata().database_type;
        let kind = Kind::of(named).ok_or_else(|| fault("GEOIP_05", &format!("is of the unknown type {named}.")))?;
        let database = Arc::new(Self { kind, reader });
        in_use.push((edition, Arc::downgrade(&database)));
        Ok(database)
    }

    pub fn knows(&self, address: IpAddr) -> Result<bool, MaxMindDbError> {
        Ok(self.entry(address)?.is_some())
    }

    /// Nothing for an address that it does not know.
    pub fn find(&self, address: IpAddr, place: &Place) -> Result<Option<Value>, MaxMindDbError> {
        let Some(entry) = self.entry(address)? else { return Ok(None) };
        let value = match place.value_type {
            _ if place.path.is_empty() => entry.decode()?.map(|whole| self.text_with(whole, address).into()),
            // A flag that is off is left out.
            Type::Boolean => Some(entry.decode_path(place.path)?.unwrap_or(false).into()),
            Type::Double => entry.decode_path(place.path)?.map(Value::Double),
            Type::Integer => entry
                .decode_path::<u32>(place.path)?
                .map(|number| i32::try_from(number).map_or(Value::Long(number.into()), Value::Integer)),
            _ => entry.decode_path::<&str>(place.path)?.map(Value::from),
        };
        Ok(Some(value.unwrap_or(Value::Null(place.value_type))))
    }

    fn entry(&self, address: IpAddr) -> Result<Option<LookupResult<'_, Vec<u8>>>, MaxMindDbError> {
        if address.is_ipv6() && self.reader.metadata().ip_version == 4 {
            return Ok(None);
        }
        Ok(Some(self.reader.lookup(address)?).filter(LookupResult::has_data))
    }

    /// With the address where MaxMind's own clients put it.
    fn text_with(&self, mut whole: serde_json::Map<String, Json>, address: IpAddr) -> String {
        let holder = match self.kind {
            Kind::City | Kind::Country => {
                whole.entry("traits").or_insert(serde_json::Map::new().into()).as_object_mut()
            }
            _ => Some(&mut whole),
        };
        if let Some(holder) = holder {
            holder.insert("ip_address".to_owned(), address.to_string().into());
        }
        Json::Object(whole).to_string()
    }
}
