import click

check, send, verify = click.Command("check"), click.Command("send"), click.Command("verify")
