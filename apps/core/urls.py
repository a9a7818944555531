from allauth.account import views as account
from allauth.mfa.recovery_codes import views as codes
from allauth.mfa.totp.views import deactivate_totp
from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.urls import include, path, re_path
from django.views.generic import TemplateView

from apps.core.accounts import views

_reset = (
    account.password_reset
    if settings.EMAIL_CONFIGURED
    else login_not_required(TemplateView.as_view(template_name="accounts/no_reset.html"))
)

_second_factor = [
    path("", include("allauth.mfa.base.urls")),
    path("set-up/", views.SecondFactorPage.as_view(), name="mfa_activate_totp"),
    path("remove/", deactivate_totp, name="mfa_deactivate_totp"),
    path("codes/", codes.view_recovery_codes, name="mfa_view_recovery_codes"),
    path("codes/new/", codes.generate_recovery_codes, name="mfa_generate_recovery_codes"),
    path("codes/file/", views.RecoveryCodesFile.as_view(), name="mfa_download_recovery_codes"),
]

# Named one by one, because allauth's own list would also let people sign up or change address.
pages = [
    path("account/sign-in/", account.login, name="account_login"),
    path("account/sign-out/", account.logout, name="account_logout"),
    path("account/inactive/", account.account_inactive, name="account_inactive"),
    path("account/confirm/", account.reauthenticate, name="account_reauthenticate"),
    path("account/password/", account.password_change, name="account_change_password"),
    path("account/reset/", _reset, name="account_reset_password"),
    path("account/reset/sent/", account.password_reset_done, name="account_reset_password_done"),
    re_path(
        r"^account/reset/(?P<uidb36>[0-9A-Za-z]+)-(?P<key>.+)/$",
        account.password_reset_from_key,
        name="account_reset_password_from_key",
    ),
    path(
        "account/reset/done/",
        account.password_reset_from_key_done,
        name="account_reset_password_from_key_done",
    ),
    path("account/second-factor/", include(_second_factor)),
    path("account/still-here/", views.still_here, name="still-here"),
    path("account/tokens/", views.TokensPage.as_view(), name="tokens"),
    path("account/tokens/revoke/", views.revoke_token, name="revoke-token"),
    path("accounts/", views.AccountsPage.as_view(), name="accounts"),
    path("accounts/<uuid:user>/", views.AccountPage.as_view(), name="account"),
    path(
        "accounts/<uuid:user>/second-factor/",
        views.ResetSecondFactorPage.as_view(),
        name="reset-second-factor",
    ),
    path(
        "accounts/<uuid:user>/password/<str:token>/",
        views.ChoosePasswordPage.as_view(),
        name="choose-password",
    ),
    path("setup/<str:token>/", views.FirstAdministratorPage.as_view(), name="first-administrator"),
]
