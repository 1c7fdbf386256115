use sigcall::types::{ByteOrder, Int, Length, Member, Param, Precision, Rank, RecordBuilder, Role, Text};
use sigcall::{Result, Signature, Target, Type};

const HOST: Target = Target::HOST;

#[test]
fn the_builder_makes_what_text_makes() -> Result<()> {
    let int = Type::int(Int::plain(Rank::Int, HOST), HOST);
    let size = Type::int(Int::with_sign(Rank::Size, false, HOST), HOST);
    let double = Type::float(Precision::Double, ByteOrder::Native, HOST)?;
    let string = Type::text(Text::LENT, HOST)?;

    let printf = Signature::builder(HOST).param(string.clone()).ellipsis().param(double).result(int.clone());
    assert_eq!(printf.build()?, "S ... Nd->Ii".parse()?);

    let quotient = RecordBuilder::structure(HOST).member("quot", int.clone())?.member("rem", int.clone())?.build()?;
    let outputs = [Param::new(Some("end".into()), string.output()?)?];
    let mixed = Signature::builder(HOST).params(outputs).param(int.array(Length::Fixed(2))?).result(quotient);
    assert_eq!(mixed.build()?, "end:So [Ii;2]->(quot:Ii rem:Ii)".parse()?);

    let visit = Signature::builder(HOST).param(Type::address(Role::Userdata, ByteOrder::Native, HOST)).build()?;
    let members = [Member::bitfield(Some("on".into()), size, 1)?, Member::new(None, Type::function(visit).pointer()?)?];
    assert_eq!(RecordBuilder::structure(HOST).members(members).packed().build()?, "(I{on:1} *(Pu->))!".parse()?);
    Ok(())
}

#[test]
fn the_builder_refuses_what_cannot_be_an_argument() {
    let error = Signature::builder(HOST).param(Type::void(HOST)).build().unwrap_err();
    assert_eq!(error.message(), "`void` has no values");
}
