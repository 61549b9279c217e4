//! `#[derive(Form)]`. Each `#[setting(...)]` option becomes a call on `FieldBuilder`, which checks its type.

use proc_macro2::TokenStream;
use quote::quote;
use syn::ext::IdentExt;
use syn::{Data, DeriveInput, Error, Expr, Field, Result, Token};

use crate::{documentation, label_of};

pub fn expand(input: &DeriveInput) -> Result<TokenStream> {
    let Data::Struct(data) = &input.data else {
        return Err(Error::new_spanned(input, "`Form` describes a struct"));
    };
    let (declarations, readers): (Vec<_>, Vec<_>) = data.fields.iter().map(expand_field).collect::<Result<_>>()?;
    let (name, help) = (&input.ident, documentation(&input.attrs));
    Ok(quote! {
        impl ::millrace_stage::Form for #name {
            const HELP: &'static str = #help;

            fn declare(form: &mut ::millrace_stage::form::FormBuilder) {
                #(#declarations)*
            }

            fn read(
                reader: &::millrace_stage::form::FormReader<'_>,
            ) -> ::std::result::Result<Self, ::millrace_stage::SettingError> {
                Ok(Self { #(#readers),* })
            }
        }

        impl ::millrace_stage::form::Item for #name {
            fn list_kind() -> ::millrace_stage::form::Kind {
                ::millrace_stage::form::Kind::Table { columns: <Self as ::millrace_stage::Form>::fields() }
            }

            fn read_item(
                row: &::millrace_stage::Json,
                context: &::millrace_stage::Context,
            ) -> ::std::result::Result<Self, ::millrace_stage::SettingError> {
                ::millrace_stage::form::read_row(row, context)
            }
        }
    })
}

/// The statement that declares a field, and the initialiser that reads it.
fn expand_field(field: &Field) -> Result<(TokenStream, TokenStream)> {
    let ident = field.ident.as_ref().ok_or_else(|| Error::new_spanned(field, "a setting needs a name"))?;
    let (mut calls, mut flatten) = (Vec::new(), false);
    for attribute in field.attrs.iter().filter(|attribute| attribute.path().is_ident("setting")) {
        attribute.parse_nested_meta(|option| {
            let method = option.path.require_ident()?.clone();
            if method == "flatten" {
                flatten = true;
            } else if method == "when" {
                option.parse_nested_meta(|condition| {
                    let sibling = condition.path.require_ident()?.unraw().to_string();
                    let values: Expr = condition.value()?.parse()?;
                    calls.push(quote!(.when(#sibling, ::millrace_stage::json!(#values))));
                    Ok(())
                })?;
            } else if option.input.peek(Token![=]) {
                let value: Expr = option.value()?.parse()?;
                let value = if method == "default" { quote!(::millrace_stage::json!(#value)) } else { quote!(#value) };
                calls.push(quote!(.#method(#value)));
            } else {
                calls.push(quote!(.#method()));
            }
            Ok(())
        })?;
    }
    let (ty, name, help) = (&field.ty, ident.unraw().to_string(), documentation(&field.attrs));
    if flatten {
        return Ok((quote!(form.flatten::<#ty>()#(#calls)*;), quote!(#ident: ::millrace_stage::Form::read(reader)?)));
    }
    if help.is_empty() {
        return Err(Error::new_spanned(ident, "a setting needs a doc comment, which becomes its help"));
    }
    let label = label_of(&name);
    Ok((quote!(form.field::<#ty>(#name, #label, #help)#(#calls)*;), quote!(#ident: reader.get(#name)?)))
}
