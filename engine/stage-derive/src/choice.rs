//! `#[derive(Choice)]`: an enum of unit variants as a drop-down list.

use heck::ToSnakeCase;
use proc_macro2::TokenStream;
use quote::quote;
use syn::{Data, DeriveInput, Error, LitStr, Result, Variant};

use crate::label_of;

pub fn expand(input: &DeriveInput) -> Result<TokenStream> {
    let Data::Enum(data) = &input.data else {
        return Err(Error::new_spanned(input, "`Choice` describes an enum"));
    };
    let options = data.variants.iter().map(expand_variant).collect::<Result<Vec<_>>>()?;
    let name = &input.ident;
    Ok(quote! {
        impl ::millrace_stage::Choice for #name {
            const OPTIONS: &'static [(Self, &'static str, &'static str)] = &[#(#options),*];
        }
    })
}

fn expand_variant(variant: &Variant) -> Result<TokenStream> {
    let ident = &variant.ident;
    let mut value = ident.to_string().to_snake_case();
    let mut label = label_of(&value);
    for attribute in variant.attrs.iter().filter(|attribute| attribute.path().is_ident("choice")) {
        attribute.parse_nested_meta(|option| {
            let text = match option.path.require_ident()?.to_string().as_str() {
                "value" => &mut value,
                "label" => &mut label,
                _ => return Err(option.error("expected `value` or `label`")),
            };
            *text = option.value()?.parse::<LitStr>()?.value();
            Ok(())
        })?;
    }
    Ok(quote!((Self::#ident, #value, #label)))
}
