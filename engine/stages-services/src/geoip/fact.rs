//! What can be found out about an address, and where each kind of database keeps it.

use maxminddb::PathElement::{self, Index, Key};
use millrace_record::Type;
use millrace_stage::Choice;

use super::database::Kind::{self, Anonymous, Asn, City, ConnectionType, Country, Domain, Isp};

#[derive(Debug, Clone, Copy, Choice)]
pub enum Fact {
    ContinentName,
    CountryName,
    #[choice(label = "Country ISO code")]
    CountryIsoCode,
    RegionName,
    CityName,
    PostalCode,
    Latitude,
    Longitude,
    TimeZone,
    IsAnonymous,
    #[choice(label = "Is anonymous VPN")]
    IsAnonymousVpn,
    IsHostingProvider,
    IsPublicProxy,
    #[choice(label = "Is Tor exit node")]
    IsTorExitNode,
    Domain,
    ConnectionType,
    AutonomousSystemNumber,
    #[choice(label = "Autonomous system organization")]
    AutonomousSystemOrg,
    #[choice(label = "ISP")]
    Isp,
    Organization,
    #[choice(label = "Whole Country entry, as JSON")]
    CountryFullJson,
    #[choice(label = "Whole City entry, as JSON")]
    CityFullJson,
    #[choice(label = "Whole Anonymous IP entry, as JSON")]
    AnonymousIpFullJson,
    #[choice(label = "Whole Domain entry, as JSON")]
    DomainFullJson,
    #[choice(label = "Whole Connection Type entry, as JSON")]
    ConnectionTypeFullJson,
    #[choice(label = "Whole ISP entry, as JSON")]
    IspFullJson,
}

pub struct Place {
    /// Those that have it, the best first.
    pub kinds: &'static [Kind],
    /// Empty for the whole entry.
    pub path: &'static [PathElement<'static>],
    pub value_type: Type,
}

impl Fact {
    pub fn place(self) -> Place {
        let text = |kinds, path| Place { kinds, path, value_type: Type::String };
        let degrees = |path| Place { kinds: &[City], path, value_type: Type::Double };
        let flag = |path| Place { kinds: &[Anonymous], path, value_type: Type::Boolean };
        match self {
            Self::ContinentName => text(&[Country, City], &[Key("continent"), Key("names"), Key("en")]),
            Self::CountryName => text(&[Country, City], &[Key("country"), Key("names"), Key("en")]),
            Self::CountryIsoCode => text(&[Country, City], &[Key("country"), Key("iso_code")]),
            Self::RegionName => text(&[City], &[Key("subdivisions"), Index(0), Key("names"), Key("en")]),
            Self::CityName => text(&[City], &[Key("city"), Key("names"), Key("en")]),
            Self::PostalCode => text(&[City], &[Key("postal"), Key("code")]),
            Self::Latitude => degrees(&[Key("location"), Key("latitude")]),
            Self::Longitude => degrees(&[Key("location"), Key("longitude")]),
            Self::TimeZone => text(&[City], &[Key("location"), Key("time_zone")]),
            Self::IsAnonymous => flag(&[Key("is_anonymous")]),
            Self::IsAnonymousVpn => flag(&[Key("is_anonymous_vpn")]),
            Self::IsHostingProvider => flag(&[Key("is_hosting_provider")]),
            Self::IsPublicProxy => flag(&[Key("is_public_proxy")]),
            Self::IsTorExitNode => flag(&[Key("is_tor_exit_node")]),
            Self::Domain => text(&[Domain], &[Key("domain")]),
            Self::ConnectionType => text(&[ConnectionType], &[Key("connection_type")]),
            Self::AutonomousSystemNumber => {
                Place { kinds: &[Isp, Asn], path: &[Key("autonomous_system_number")], value_type: Type::Integer }
            }
            Self::AutonomousSystemOrg => text(&[Isp, Asn], &[Key("autonomous_system_organization")]),
            Self::Isp => text(&[Isp], &[Key("isp")]),
            Self::Organization => text(&[Isp], &[Key("organization")]),
            Self::CountryFullJson => text(&[Country], &[]),
            Self::CityFullJson => text(&[City], &[]),
            Self::AnonymousIpFullJson => text(&[Anonymous], &[]),
            Self::DomainFullJson => text(&[Domain], &[]),
            Self::ConnectionTypeFullJson => text(&[ConnectionType], &[]),
            Self::IspFullJson => text(&[Isp], &[]),
        }
    }
}
