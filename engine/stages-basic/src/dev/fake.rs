//! The values that Dev Data Generator can make.

use fastrand::Rng;
use jiff::Timestamp;
use jiff::tz::TimeZone;
use millrace_record::Value;
use millrace_stage::Choice;

#[derive(Clone, Copy, PartialEq, Choice)]
pub enum Content {
    #[choice(label = "STRING (a UUID)")]
    String,
    #[choice(label = "INTEGER")]
    Integer,
    #[choice(label = "LONG")]
    Long,
    #[choice(label = "Sequence (0, 1, 2…)")]
    LongSequence,
    #[choice(label = "FLOAT (0 to 1)")]
    Float,
    #[choice(label = "DOUBLE (0 to 1)")]
    Double,
    #[choice(label = "DECIMAL")]
    Decimal,
    #[choice(label = "BOOLEAN")]
    Boolean,
    #[choice(label = "DATE")]
    Date,
    #[choice(label = "TIME")]
    Time,
    #[choice(label = "DATETIME")]
    Datetime,
    #[choice(label = "ZONED_DATETIME")]
    ZonedDatetime,
    #[choice(label = "The current time")]
    Now,
    #[choice(label = "BYTE_ARRAY")]
    ByteArray,
    #[choice(label = "Full name")]
    Name,
    FirstName,
    LastName,
    #[choice(label = "E-mail address")]
    Email,
    PhoneNumber,
    FullAddress,
    StreetAddress,
    BuildingNumber,
    City,
    State,
    Country,
    Latitude,
    Longitude,
    Company,
    Department,
    Product,
    Material,
    Color,
    Price,
    CardNumber,
    CardType,
    Domain,
    #[choice(label = "URL")]
    Url,
    #[choice(label = "IP address")]
    IpAddress,
}

/// Data Collector's names, where they are not ours in capitals.
const RENAMED: &[(&str, &str)] = &[
    ("APP_AUTHOR", "name"),
    ("ARTIST_NAME", "name"),
    ("BOOK_AUTHOR", "name"),
    ("BOOK_PUBLISHER", "company"),
    ("BUSINESS_CREDIT_CARD_NUMBER", "card_number"),
    ("BUSINESS_CREDIT_CARD_TYPE", "card_type"),
    ("COMMERCE_PRODUCT_NAME", "product"),
    ("COMPANY_INDUSTRY", "department"),
    ("COMPANY_NAME", "company"),
    ("COMPANY_URL", "url"),
    ("FINANCE", "card_number"),
    ("INTERNET", "domain"),
    ("PHONENUMBER", "phone_number"),
];

const FIRST_NAMES: &str = "Amara,Ben,Chen,Dara,Elif,Femi,Greta,Hugo,Ines,Jonas,Kiran,Lena,Mateo,Noor,Omar,Priya,Yuki";
const LAST_NAMES: &str = "Adeyemi,Berg,Costa,Dubois,Evans,Fischer,Garcia,Haddad,Ito,Kowalski,Lee,Novak,Patel,Rossi";
const STREETS: &str = "Mill Lane,Station Road,Oak Street,Harbor Way,Park Avenue,River Road,Hill Street,Market Square";
const CITIES: &str = "Accra,Austin,Berlin,Bogotá,Kyoto,Lisbon,Lyon,Melbourne,Mumbai,Nairobi,Oslo,Seoul,Toronto";
const STATES: &str = "Arizona,California,Colorado,Florida,Georgia,Maine,Michigan,New York,Ohio,Oregon,Texas,Vermont";
const COUNTRIES: &str = "Australia,Brazil,Canada,France,Germany,Ghana,India,Japan,Kenya,Mexico,Norway,United States";
const TRADES: &str = "Logistics,Foods,Textiles,Instruments,Energy,Press,Robotics,Trading";
const DEPARTMENTS: &str = "Books,Clothing,Electronics,Garden,Grocery,Health,Music,Sports,Tools,Toys";
const MATERIALS: &str = "Bamboo,Copper,Cotton,Glass,Granite,Leather,Linen,Oak,Steel,Wool";
const THINGS: &str = "Bag,Bench,Bottle,Bowl,Chair,Clock,Kettle,Lamp,Shelf,Table";
const COLORS: &str = "amber,black,blue,green,grey,indigo,olive,orange,red,teal,white,yellow";
const CARD_TYPES: &str = "visa,mastercard,american_express,discover,jcb";
const DOMAINS: &str = "example.com,example.net,example.org";
const ZONES: &str = "UTC,America/New_York,America/Sao_Paulo,Europe/Berlin,Africa/Lagos,Asia/Kolkata,Asia/Tokyo";

const DAY: i64 = 86_400_000;
/// From 1990 to the end of 2020, in days since 1970.
const DAYS: std::ops::Range<i64> = 7305..18_628;

impl Content {
    /// Our choice for one of Data Collector's types, if we have one.
    pub fn from_streamsets(name: &str) -> Option<&'static str> {
        let renamed = RENAMED.iter().find(|(theirs, _)| *theirs == name).map(|&(_, ours)| ours);
        let bare = name.trim_start_matches("ADDRESS_").trim_start_matches("COMMERCE_");
        renamed.or_else(|| Self::OPTIONS.iter().map(|&(_, ours, _)| ours).find(|ours| ours.eq_ignore_ascii_case(bare)))
    }

    /// `number` is the record's.
    pub fn make(self, number: u64, random: &mut Rng) -> Value {
        let instant = |random: &mut Rng| random.i64(DAYS) * DAY + random.i64(0..DAY / 1000) * 1000;
        match self {
            Self::Integer => random.i32(..).into(),
            Self::Long | Self::Decimal => random.i64(..).into(),
            Self::LongSequence => number.cast_signed().into(),
            Self::Float => Value::Float(random.f32()),
            Self::Double => random.f64().into(),
            Self::Boolean => random.bool().into(),
            Self::Date => Value::Date(random.i64(DAYS) * DAY),
            Self::Time => Value::Time(instant(random) % DAY),
            Self::Datetime => Value::DateTime(instant(random)),
            Self::ZonedDatetime => {
                let zone = TimeZone::get(pick(ZONES, random)).unwrap_or(TimeZone::UTC);
                Timestamp::from_millisecond(instant(random)).unwrap_or_default().to_zoned_datetime(zone).into()
            }
            Self::Now => Value::DateTime(Timestamp::now().as_millisecond()),
            Self::ByteArray => Value::ByteArray(random.u128(..).to_le_bytes().into()),
            _ => self.text(random).into(),
        }
    }

    fn text(self, random: &mut Rng) -> String {
        let mut word = |list| pick(list, random);
        match self {
            Self::Name => format!("{} {}", word(FIRST_NAMES), word(LAST_NAMES)),
            Self::FirstName => word(FIRST_NAMES).into(),
            Self::LastName => word(LAST_NAMES).into(),
            Self::Email => format!("{}.{}@{}", word(FIRST_NAMES), word(LAST_NAMES), word(DOMAINS)).to_lowercase(),
            // North America sets 555-0100 to 555-0199 aside for fiction.
            Self::PhoneNumber => format!("{}-555-01{:02}", random.u16(201..990), random.u8(..100)),
            Self::FullAddress => [Self::StreetAddress, Self::City].map(|part| part.text(random)).join(", "),
            Self::StreetAddress => format!("{} {}", Self::BuildingNumber.text(random), pick(STREETS, random)),
            Self::BuildingNumber => random.u16(1..1000).to_string(),
            Self::City => word(CITIES).into(),
            Self::State => word(STATES).into(),
            Self::Country => word(COUNTRIES).into(),
            Self::Latitude => format!("{:.6}", random.f64() * 180.0 - 90.0),
            Self::Longitude => format!("{:.6}", random.f64() * 360.0 - 180.0),
            Self::Company => format!("{} {}", word(LAST_NAMES), word(TRADES)),
            Self::Department => word(DEPARTMENTS).into(),
            Self::Product => format!("{} {}", word(MATERIALS), word(THINGS)),
            Self::Material => word(MATERIALS).into(),
            Self::Color => word(COLORS).into(),
            Self::Price => format!("{}.{:02}", random.u8(..100), random.u8(..100)),
            Self::CardNumber => card_number(random),
            Self::CardType => word(CARD_TYPES).into(),
            Self::Domain => format!("{}.{}", word(LAST_NAMES), word(DOMAINS)).to_lowercase(),
            Self::Url => format!("https://{}/{}", Self::Domain.text(random), pick(DEPARTMENTS, random).to_lowercase()),
            // A range that is set aside for documentation.
            Self::IpAddress => format!("203.0.113.{}", random.u8(1..255)),
            _ => uuid::Builder::from_random_bytes(random.u128(..).to_le_bytes()).into_uuid().to_string(),
        }
    }
}

fn pick(list: &'static str, random: &mut Rng) -> &'static str {
    list.split(',').nth(random.usize(..list.split(',').count())).unwrap_or_default()
}

/// Sixteen digits that pass the Luhn check, under a prefix that is used for tests.
fn card_number(random: &mut Rng) -> String {
    let digits = format!("411111{:09}", random.u32(..1_000_000_000));
    let weigh = |(at, digit): (usize, u8)| match u32::from(digit - b'0') {
        digit if at % 2 == 0 => digit * 2 % 10 + digit / 5,
        digit => digit,
    };
    let sum: u32 = digits.bytes().enumerate().map(weigh).sum();
    format!("{digits}{}", (10 - sum % 10) % 10)
}
