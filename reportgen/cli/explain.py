import click

explain = click.Command("explain")
