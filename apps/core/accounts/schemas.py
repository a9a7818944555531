from pydantic import Field, SecretStr

from apps.core.inputs.schema import Email, Input, Name


class NewPassword(Input):
    password: SecretStr = Field(title="Choose a password", description="At least 12 characters.")
    password_again: SecretStr = Field(title="The password again")


class Person(Input):
    name: Name = Field(title="Your name")


class Joining(NewPassword, Person):
    pass


class Address(Input):
    email: Email


class FirstAdministrator(Joining, Address):
    pass


class Rights(Input):
    can_create_studies: bool = Field(True, title="May create studies")
    is_administrator: bool = Field(
        False,
        title="Administrator",
        description="Manages accounts. Sees no study without a role in it.",
    )


class Holder(Address):
    name: Name


class NewAccount(Rights, Holder):
    pass


class AccountChange(Rights):
    is_active: bool = Field(True, title="May sign in")


class NewToken(Input):
    days: int = Field(90, ge=1, le=366, title="Days until it expires")
    read_only: bool = Field(
        False, title="Read only", description="It can list and download, and change nothing."
    )


class FactorReset(Input):
    reason: Name = Field(title="How you know that its owner is asking")
    password: SecretStr = Field(title="Your own password")
